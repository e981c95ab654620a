import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { adjust, here, useParameter } from '../data/address.ts';
import { count } from '../format.ts';

const TYPING_PAUSE_MS = 150;

/** Sets `q` in the address, and goes back to the first page. */
export function Search({ label }: { label: string }) {
  const wanted = useParameter('q');
  const [text, setText] = useState(wanted);
  useLayoutEffect(() => setText(wanted), [wanted]);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (typed: string) => {
    setText(typed);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => adjust({ q: typed, page: '' }), TYPING_PAUSE_MS);
  };
  return (
    <label class="search">
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

interface Choice {
  text: string;
  href: string;
  isChosen: boolean;
}

export function Choices({ label, choices }: { label: string; choices: Choice[] }) {
  return (
    <nav class="choices" aria-label={label}>
      {choices.map(({ text, href, isChosen }) => (
        <a key={text} href={href} aria-current={isChosen || undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** The page that a parameter of the address names, counted from 0. */
export function usePageIndex(parameter: string): number {
  const number = Number(useParameter(parameter));
  return Number.isInteger(number) && number > 1 && number < 1e6 ? number - 1 : 0;
}

interface PagerProps {
  parameter: string;
  index: number;
  size: number;
  total: number;
}

export function Pager({ parameter, index, size, total }: PagerProps) {
  if (total <= size) return null;
  const step = (text: string, to: number) => (
    <button
      type="button"
      disabled={to < 0 || to * size >= total}
      onClick={() => adjust({ [parameter]: to === 0 ? '' : String(to + 1) })}
    >
      {text}
    </button>
  );
  return (
    <div class="pager">
      <span>
        {count(index * size + 1)}–{count(Math.min(total, (index + 1) * size))} of {count(total)}
      </span>
      {step('Previous', index - 1)}
      {step('Next', index + 1)}
    </div>
  );
}

/** One page of `items`, and the buttons that turn it. */
export function usePage<Item>(items: readonly Item[], size: number, parameter: string) {
  const index = Math.max(0, Math.min(usePageIndex(parameter), Math.ceil(items.length / size) - 1));
  const pager = <Pager parameter={parameter} index={index} size={size} total={items.length} />;
  return [items.slice(index * size, (index + 1) * size), pager] as const;
}

/** Choices that set one parameter of the address. `options` maps each value to its text. */
export function Switch({ label, parameter, options }: { label: string; parameter: string; options: string[][] }) {
  const given = useParameter(parameter);
  const chosen = options.some(([value]) => value === given) ? given : '';
  const choices = options.map(([value = '', text = '']) => ({
    text,
    href: here({ [parameter]: value, page: '' }),
    isChosen: value === chosen,
  }));
  return <Choices label={label} choices={choices} />;
}
