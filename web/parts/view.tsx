import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { paths } from '../data/address.ts';
import { useCell } from '../data/cell.ts';
import { type Live, outage } from '../data/live.ts';

interface ViewProps {
  title: string;
  beside?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Heddle`;
  }, [title]);
}

/** `data-drawn` tells tests and the benchmark that the view shows its data. */
export function View({ title, beside, tools, isLoading, children }: ViewProps & { isLoading?: boolean }) {
  useTitle(title);
  return (
    <div class="view" data-drawn={isLoading ? undefined : ''}>
      <div class="heading">
        <h1>{title}</h1>
        {beside}
        <div class="tools">{tools}</div>
      </div>
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Stands in for a view until its data comes, or says why it will not. */
export function Unavailable({ what, problem }: { what: string; problem: Live['problem'] }) {
  const isCutOff = useCell(outage) !== undefined;
  if (!problem) return <p class="loading">{isCutOff ? 'Waiting for the ResourceManager…' : 'Loading…'}</p>;
  return (
    <Empty title={`Cannot show ${what}`}>
      <p>{problem.error.message}</p>
      <a href={paths.cluster}>Back to the cluster</a>
    </Empty>
  );
}

export function Panel({ title, beside, tools, children }: ViewProps) {
  return (
    <section class="panel" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        {beside}
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

/** A fact with nothing to show is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          Boolean(value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A column whose name ends in `#` holds numbers. */
export function Table({ columns, kind, children }: { columns: string[]; kind?: string; children: ComponentChildren }) {
  return (
    <div class="scroll">
      <table class={kind}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col" class={column.endsWith('#') ? 'number' : undefined}>
                {column.replace(/#$/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
