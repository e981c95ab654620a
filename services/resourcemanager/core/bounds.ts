// Keeps every record well inside the mebibyte that etcd takes, whatever nodes and AppMasters say.
import { MOST_NOTE_BYTES } from '../../../lib/protocol/limits.ts';
import {
  type AttemptReport,
  type ContainerReport,
  JobEvent,
  type JobOutcome,
  type MasterEndpoint,
  NodeDescription,
} from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

const MOST_MESSAGE_CHARACTERS = 10_000;
const MOST_TAG_CHARACTERS = 1000;
const MOST_HOST_CHARACTERS = 255;
const MOST_URL_CHARACTERS = 2000;
const ATTEMPTS_WITH_DIAGNOSTICS = 3;
const MOST_BLACKLIST_BYTES = 64 * 1024;
// The most ragged set of 100,000 tasks takes a little less.
const MOST_INDICES_BYTES = 400_000;
const MOST_EVENT_BYTES = 256 * 1024;
const MOST_DESCRIPTION_BYTES = 256 * 1024;

function requireWithin(limitBytes: number, { length }: Uint8Array): void {
  if (length > limitBytes) throw new HeddleError({ code: 'MESSAGE_TOO_LARGE', limitBytes });
}

/** The older ones' words remain with their containers. */
export function boundAttempts(attempts: readonly AttemptReport[]): void {
  const old = attempts.at(-ATTEMPTS_WITH_DIAGNOSTICS - 1);
  if (old) Object.assign(old, { diagnostics: '', endpoint: undefined });
}

export const boundedEndpoint = ({ host, rpcPort, trackingUrl }: MasterEndpoint): MasterEndpoint => ({
  host: host.slice(0, MOST_HOST_CHARACTERS),
  rpcPort,
  trackingUrl: trackingUrl.slice(0, MOST_URL_CHARACTERS),
});

/** A copy, since a decoded field keeps the whole frame that it came in alive. Part of a note would mean nothing. */
export const boundedNote = (note: Uint8Array | undefined): Uint8Array | undefined =>
  note && note.length <= MOST_NOTE_BYTES ? new Uint8Array(note) : undefined;

export function boundContainer(report: ContainerReport): void {
  report.tag = report.tag.slice(0, MOST_TAG_CHARACTERS);
  report.diagnostics = report.diagnostics.slice(0, MOST_MESSAGE_CHARACTERS);
}

/** As many as are stored and reported. The scheduler heeds them all. */
export function boundedBlacklist(names: readonly string[]): string[] {
  let bytes = 0;
  return names.filter((name) => {
    bytes += Buffer.byteLength(name) + 2;
    return bytes <= MOST_BLACKLIST_BYTES;
  });
}

export function boundedOutcome({
  status,
  diagnostics,
  unfinishedIndices: indices,
  trackingUrl,
}: JobOutcome): JobOutcome {
  return {
    status,
    diagnostics: diagnostics.slice(0, MOST_MESSAGE_CHARACTERS),
    unfinishedIndices: Buffer.byteLength(indices ?? '') > MOST_INDICES_BYTES ? undefined : indices,
    trackingUrl: trackingUrl?.slice(0, MOST_URL_CHARACTERS),
  };
}

export function boundedEvent(given: JobEvent): JobEvent {
  const event = { ...given, message: given.message.slice(0, MOST_MESSAGE_CHARACTERS) };
  requireWithin(MOST_EVENT_BYTES, JobEvent.encode(event).finish());
  return event;
}

export function requireBoundedDescription(description: NodeDescription): void {
  requireWithin(MOST_DESCRIPTION_BYTES, NodeDescription.encode(description).finish());
}
