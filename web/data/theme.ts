import { Cell } from './cell.ts';
import { recall, remember } from './preferences.ts';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (prefersDark.matches ? 'dark' : 'light');

export const theme = new Cell('light');

function apply(name = systemTheme() as string): void {
  document.documentElement.style.colorScheme = name;
  theme.set(name);
}

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme(): void {
  const next = theme.value === 'dark' ? 'light' : 'dark';
  remember('theme', next === systemTheme() ? undefined : next);
  apply(next);
}

const resolved = new Map<string, string>();

/** A colour of the style sheet, such as `var(--good)`, in a form that a canvas takes. */
export function paint(colour: string): string {
  const key = `${theme.value} ${colour}`;
  let value = resolved.get(key);
  if (value === undefined) {
    const probe = document.head.appendChild(document.createElement('meta'));
    probe.style.color = colour;
    value = getComputedStyle(probe).color;
    probe.remove();
    resolved.set(key, value);
  }
  return value;
}

apply(recall('theme'));
prefersDark.addEventListener('change', () => apply(recall('theme')));
