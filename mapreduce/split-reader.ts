import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { InputSplit } from '../lib/protocol/messages.ts';
import { HeddleError, messageOf } from '../lib/reasons/reasons.ts';
import { BLOCK_BYTES, type Blocks, CR, LF, wholeLines } from './lines.ts';
import { codeOf, type Task } from './task.ts';

const BYTE_ORDER_MARK = Buffer.from([0xef, 0xbb, 0xbf]);
const UTF16_MARKS = [0xfffe, 0xfeff];

/** The lines of one split, in blocks, each line ended by LF. */
export async function* readSplit(task: Task, path: string, split: InputSplit): AsyncGenerator<Buffer> {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const { size } = fstatSync(file);
    if (size < split.start + split.bytes) {
      throw new HeddleError({ code: 'TASK_INPUT_SHRANK', node: task.node, path, bytes: size });
    }
    const [start, end] = split.isGzip ? [0, size] : lineRange(file, split, size);
    const stored = reported(task, chunksOf(file, start, end), end - start);
    const text = split.isGzip && size > 0 ? gunzipped(stored) : stored;
    yield* wholeLines(start === 0 ? withoutMark(text, path) : text, task.lineCheck(path));
  } catch (error) {
    throw explained(error, task.node, path);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Hadoop's rule: a split has the lines that start after its first byte, up to and including the byte after its last. */
function lineRange(file: number, { start, bytes }: InputSplit, size: number): [start: number, end: number] {
  const end = start + bytes;
  // The search stops with the split, or each split within one long line would read to that line's end.
  const first = start === 0 ? 0 : nextLineStart(file, start, Math.min(end + 1, size));
  return first > end ? [first, first] : [first, nextLineStart(file, end, size)];
}

function nextLineStart(file: number, from: number, limit: number): number {
  let position = from;
  let followsCr = false;
  for (const chunk of chunksOf(file, from, limit)) {
    for (const byte of chunk) {
      if (byte === LF) return position + 1;
      if (followsCr) return position;
      followsCr = byte === CR;
      position++;
    }
  }
  return limit;
}

function* chunksOf(file: number, start: number, end: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(BLOCK_BYTES);
  for (let position = start; position < end; ) {
    const bytes = readSync(file, buffer, 0, Math.min(buffer.length, end - position), position);
    if (bytes === 0) throw new Error('it shrank while it was being read');
    position += bytes;
    yield buffer.subarray(0, bytes);
  }
}

function* reported({ reporter }: Task, chunks: Iterable<Buffer>, totalBytes: number): Generator<Buffer> {
  for (const chunk of chunks) {
    reporter.counts.bytesRead += chunk.length;
    reporter.counts.fileBytesRead += chunk.length;
    reporter.advance(reporter.counts.bytesRead / totalBytes);
    yield chunk;
  }
}

function gunzipped(chunks: Iterable<Buffer>): Blocks {
  // A stream reads ahead, so it cannot borrow.
  function* copies() {
    for (const chunk of chunks) yield Buffer.from(chunk);
  }
  // A failure reaches whoever reads the result.
  return pipeline(Readable.from(copies(), { objectMode: false }), createGunzip({ chunkSize: BLOCK_BYTES }), () => {});
}

async function* withoutMark(chunks: Blocks, path: string): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (!head) {
      yield chunk;
      continue;
    }
    head = Buffer.concat([head, chunk]);
    // Read as bytes, it would give a wrong answer and no error.
    if (head.length >= 2 && UTF16_MARKS.includes(head.readUInt16BE())) {
      throw new HeddleError({ code: 'TASK_INPUT_UTF16', path });
    }
    if (head.length < BYTE_ORDER_MARK.length) continue;
    yield head.subarray(BYTE_ORDER_MARK.equals(head.subarray(0, BYTE_ORDER_MARK.length)) ? BYTE_ORDER_MARK.length : 0);
    head = undefined;
  }
  if (head) yield head;
}

function explained(error: unknown, node: string, path: string): HeddleError {
  if (error instanceof HeddleError) return error;
  const [code, detail] = [codeOf(error), messageOf(error)];
  if (code === 'ENOENT' || code === 'ENOTDIR') return new HeddleError({ code: 'TASK_INPUT_UNSEEN', node, path });
  if (code.startsWith('Z_')) return new HeddleError({ code: 'TASK_INPUT_BAD_GZIP', path, detail });
  return new HeddleError({ code: 'TASK_INPUT_UNREADABLE', node, path, detail });
}
