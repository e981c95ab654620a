import type { ApplicationSearch } from '../../../lib/protocol/messages.ts';
import { type Application, isFinished, type State } from '../core/state.ts';

const USUAL_PAGE = 50;
const LARGEST_PAGE = 500;

/** A queue is named by its path or the end of it, and a parent stands for those below it. */
const isIn = (path: string, queue: string) => `.${path}.`.includes(`.${queue}.`);

function hasWords({ record, submission }: Application, words: readonly string[]): boolean {
  if (words.length === 0) return true;
  const text = [record.id, record.user, record.queue, submission.name, submission.type, ...submission.tags]
    .join('\n')
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

/** Working out why an application waits is dear, so only those on the page get a report. */
export function searchApplications(state: State, search: ApplicationSearch): { page: Application[]; matches: number } {
  const { text, states, finalStatuses, queue, user, waiting } = search;
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  const matches = [...state.applications.values()].reverse().filter((application) => {
    const { record, tenant } = application;
    return (
      (states.length === 0 || states.includes(record.state)) &&
      (finalStatuses.length === 0 || finalStatuses.includes(record.outcome?.status ?? 'UNDEFINED')) &&
      (!user || record.user === user) &&
      (!waiting || (!isFinished(application) && (tenant?.outstanding ?? 0) > 0)) &&
      (!queue || isIn(record.queue, queue)) &&
      hasWords(application, words)
    );
  });
  const from = Math.max(search.offset, 0);
  const size = search.limit > 0 ? Math.min(search.limit, LARGEST_PAGE) : USUAL_PAGE;
  return { page: matches.slice(from, from + size), matches: matches.length };
}
