// Whatever a view shows is in its address, so that a link shows the same to someone else.
import { Cell, useCell } from './cell.ts';

export const address = new Cell(new URL(location.href));
addEventListener('popstate', () => address.set(new URL(location.href)));

export const paths = {
  cluster: '/cluster',
  queues: '/cluster/scheduler',
  applications: '/cluster/apps',
  node: (name: string) => `/cluster/node/${encodeURIComponent(name)}`,
  application: (id: string) => `/cluster/app/${encodeURIComponent(id)}`,
};

export function go(href: string, { replace = false } = {}): void {
  const url = new URL(href, location.href);
  if (replace || url.href === location.href) history.replaceState(null, '', url);
  else history.pushState(null, '', url);
  address.set(url);
}

/** This view's address with some parameters changed. An empty one is left out. */
export function here(changes: Record<string, string>): string {
  const url = new URL(address.value);
  for (const [name, value] of Object.entries(changes)) {
    if (value === '') url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

export const adjust = (changes: Record<string, string>): void => go(here(changes), { replace: true });

export const useParameter = (name: string): string => useCell(address).searchParams.get(name) ?? '';

// Plain links move within the page, and keep all that a browser does with them otherwise.
document.addEventListener('click', (event) => {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const isPlain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link?.getAttribute('href')?.startsWith(paths.cluster) || !isPlain) return;
  event.preventDefault();
  go(link.href);
});
