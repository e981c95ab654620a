// The lines that Hadoop puts around a log file.

import type { LogChunk } from '../protocol/messages.ts';
import { printable } from '../reasons/wording.ts';
import { hadoopDate } from './hadoop-date.ts';

export const logTitle = (containerId: string, node: string): string => `Container: ${containerId} on ${node}`;

/** `remarks` follow the title. */
export function logFrameStart(
  containerId: string,
  node: string,
  { file, fileBytes, modifiedMs }: LogChunk,
  remarks: string[] = [],
): string[] {
  const title = logTitle(containerId, node);
  return [
    ...[title, ...remarks, 'LogAggregationType: LOCAL', '='.repeat(title.length), `LogType:${printable(file)}`],
    ...[`LogLastModifiedTime:${hadoopDate(modifiedMs)}`, `LogLength:${fileBytes}`, 'LogContents:'],
  ];
}

export function logFrameEnd(file: string): string[] {
  const end = `End of LogType:${printable(file)}`;
  return ['', end, '*'.repeat(end.length + 50), ''];
}
