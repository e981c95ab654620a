// Reads JSON objects that follow one another, and gives each fault its line.

import type * as z from 'zod/mini';
import { type Problem, problem, refusal } from '../../lib/config/problems.ts';
import { messageOf } from '../../lib/reasons/reasons.ts';
import { isTooDeepJson, TOO_DEEP } from '../../lib/text/nesting.ts';
import { type Fault, faultsOf, YamlFile } from '../yaml-file.ts';

// Finding a line means parsing the object again, slowly.
const MOST_FAULTY_OBJECTS = 10;
// No string starts at an escaped quote. Trying each of them would be quadratic in a string that is never closed.
const STRING_OR_NOISE = /(?<!\\)"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\u00a0/g;
const TOKEN = /(?<!\\)"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[^\s,]/g;

/**
 * Calls `take` with each object, whose numbers and strings are made trimmed text, as in YAML. The objects may also be in a list, and
 * may have the // comments of Hadoop's own examples. Throws an error that lists the faults, also those that `take` adds.
 */
export function readJsonStream<Data>(
  file: string,
  given: string,
  schemaOf: (object: object) => z.ZodMiniType<Data>,
  take: (data: Data, faults: Fault[]) => void,
): void {
  const text = given.replace(STRING_OR_NOISE, (match) => (match.startsWith('"') ? match : ''));
  const linesBefore = (offset: number) => text.slice(0, offset).split('\n').length - 1;
  const malformed = (offset: number, detail: string) =>
    refusal([problem('heddleError', { code: 'MALFORMED_JSON', detail }, { file, line: linesBefore(offset) + 1 })]);
  const problems: Problem[][] = [];
  for (const [start, end] of objectsIn(text, malformed)) {
    const source = text.slice(start, end);
    if (isTooDeepJson(source)) throw malformed(start, TOO_DEEP);
    let object: object;
    try {
      object = JSON.parse(source, (_, item) =>
        ['number', 'string'].includes(typeof item) ? String(item).trim() : item,
      );
    } catch (error) {
      const { offset, detail } = syntaxFault(source, messageOf(error));
      throw malformed(start + offset, detail);
    }
    const { data, error } = schemaOf(object).safeParse(object, { reportInput: true });
    const faults = error?.issues.flatMap(faultsOf) ?? [];
    if (data) take(data, faults);
    if (faults.length === 0) continue;
    // JSON is also YAML, whose parser knows where each field is.
    const yaml = new YamlFile(file, '\n'.repeat(linesBefore(start)) + source.replaceAll('\t', ' '), 'keep');
    if (problems.push(faults.map((fault) => yaml.problemOf(fault))) === MOST_FAULTY_OBJECTS) break;
  }
  if (problems.length > 0) throw refusal(problems.flat());
}

/** V8 gives either a position, or the text around the fault. */
function syntaxFault(source: string, message: string): { offset: number; detail: string } {
  const [, detail = message, position, excerpt = ''] =
    /^(.*?)(?: in JSON at position (\d+).*|, \.*"(.*)"\.* is not valid JSON)$/s.exec(message) ?? [];
  return { offset: position ? Number(position) : Math.max(source.indexOf(excerpt), 0) + excerpt.length / 2, detail };
}

function* objectsIn(text: string, malformed: (offset: number, detail: string) => Error): Generator<[number, number]> {
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === '{') {
      if (depth++ === 0) start = index;
    } else if (depth > 0) {
      if (token === '}' && --depth === 0) yield [start, index + 1];
    } else if (token !== '[' && token !== ']') throw malformed(index, 'There is text outside any object');
  }
  if (depth > 0) throw malformed(start, 'This object is never closed');
}
