// `logs -follow`: lines from many containers as they are written, each marked with where it came from.
import { StringDecoder } from 'node:string_decoder';
import type { HeddleClient } from '../../client/client.ts';
import { OUTPUT_LIMITS, OutputFollower, type OutputSink } from '../../client/follow-output.ts';
import type { ContainerReport, Reason } from '../../lib/protocol/messages.ts';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { REFUSED } from '../failure.ts';
import { LineWriter, Terminal } from '../job/terminal.ts';
import { jsonLine } from '../output.ts';
import type { LogFlags } from './flags.ts';
import { LogReader } from './reader.ts';
import { isWanted, namedFiles, type Selection, selected, spanOf } from './selection.ts';

type FileWriter = Pick<LineWriter, 'write' | 'flush'>;

class FollowedLines implements OutputSink<string> {
  hasLoss = false;
  hasOutput = false;
  readonly terminal = new Terminal(process.stdout, process.stderr);
  /** By container, then by file. */
  private readonly writers = new Map<string, Map<string, FileWriter>>();

  constructor(
    private readonly flags: LogFlags,
    private readonly isOneContainer: boolean,
  ) {}

  async output(container: ContainerReport, file: string, data: Buffer): Promise<void> {
    // The reader has seen enough.
    if (!process.stdout.writable) process.exit(0);
    if (!isWanted(file, this.flags)) return;
    this.hasOutput = true;
    const writers = this.writers.get(container.id) ?? new Map<string, FileWriter>();
    const writer = writers.get(file) ?? this.writerOf(container, file);
    this.writers.set(container.id, writers.set(file, writer));
    await writer.write(data);
  }

  async outputEnded({ id, node }: ContainerReport, loss: Reason | undefined): Promise<void> {
    for (const writer of this.writers.get(id)?.values() ?? []) await writer.flush();
    this.writers.delete(id);
    if (!loss) return;
    this.hasLoss = true;
    this.terminal.say(explain({ code: 'OUTPUT_INCOMPLETE', node, containerId: id, detail: loss.message }).message);
  }

  private writerOf({ id, node }: ContainerReport, file: string): FileWriter {
    if (!this.flags.json) {
      const isOneFile = this.isOneContainer && namedFiles(this.flags).length === 1;
      return new LineWriter(this.terminal, process.stdout, isOneFile ? '' : `${id} ${printable(file)} | `);
    }
    const decoder = new StringDecoder();
    const send = async (text: string) => {
      const line = `${jsonLine({ containerId: id, node, file, text })}\n`;
      if (text) await this.terminal.write(process.stdout, this, Buffer.from(line));
    };
    return { write: (data) => send(decoder.write(data)), flush: () => send(decoder.end()) };
  }
}

/** Resolves to the exit status, once the application or the one container has ended. */
export async function followLogs(
  client: HeddleClient,
  selection: Selection,
  existing: readonly ContainerReport[],
  flags: LogFlags,
): Promise<number> {
  if ((flags.size ?? 0) > 0) {
    const detail = 'With -follow, -size says how far before the end to start, so it must be negative or 0';
    throw new HeddleError({ code: 'BAD_USAGE', command: 'heddle logs', detail });
  }
  const starts = await startingOffsets(client, existing, flags);
  const lines = new FollowedLines(flags, selection.containerId !== undefined);
  const follower = new OutputFollower(client, lines, {}, OUTPUT_LIMITS, namedFiles(flags));
  const masters = new Map<string, ContainerReport>();
  const followed = new Map<string, ContainerReport>();
  try {
    for await (const { containers } of client.watch(selection.applicationId)) {
      for (const one of containers) if (one.isAppMaster) masters.set(one.id, one);
      // Which AppMaster is the latest can be told only among them all.
      const candidates = [...masters.values(), ...containers.filter(({ isAppMaster }) => !isAppMaster)];
      for (const one of selected(candidates, selection)) followed.set(one.id, one);
      for (const one of candidates) if (followed.has(one.id)) follower.include(one, starts.get(one.id));
      if (containers.some(({ id, state }) => id === selection.containerId && state === 'COMPLETE')) break;
    }
    await follower.drain();
  } finally {
    follower.close();
    await lines.terminal.flushed();
  }
  if (lines.hasLoss) return REFUSED;
  // Silence may mean empty files, or a name that no file has.
  if (!lines.hasOutput && (await new LogReader(client, flags).list([...followed.values()])).length === 0) {
    throw new HeddleError({ code: 'NO_LOGS', id: selection.applicationId });
  }
  return 0;
}

/** By container, then by file. What begins later is followed from its start. */
async function startingOffsets(client: HeddleClient, containers: readonly ContainerReport[], flags: LogFlags) {
  const listings = flags.size === undefined ? [] : await new LogReader(client, flags).list(containers);
  const startOf = (fileBytes: number) => fileBytes - spanOf(fileBytes, flags).maxBytes;
  return new Map(
    listings.map(({ container, files }) => [
      container.id,
      Object.fromEntries(files.map(({ file, fileBytes }) => [file, startOf(fileBytes)])),
    ]),
  );
}
