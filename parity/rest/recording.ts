// Hadoop's shapes and the known differences, as the tests hold them.
import { readFileSync, writeFileSync } from 'node:fs';
import { differencesOf } from './shapes.ts';
import type { Shapes } from './survey.ts';

const SHAPES = new URL('../../test/parity/hadoop-rest-shapes.jsonl', import.meta.url);
const DIFFERENCES = new URL('../../test/parity/rest-differences.txt', import.meta.url);

const linesOf = (file: URL) =>
  readFileSync(file, 'utf8')
    .split(/\r?\n/)
    .filter((line) => line !== '' && !line.startsWith('#'));

export const recordedShapes = (): Shapes => Object.fromEntries(linesOf(SHAPES).map((line) => JSON.parse(line)));

export function recordShapes(shapes: Shapes): void {
  const lines = Object.entries(shapes).map((route) => `${JSON.stringify(route)}\n`);
  writeFileSync(SHAPES, lines.join(''));
}

export const knownDifferences = (): string[] => linesOf(DIFFERENCES);

export const allDifferences = (hadoop: Shapes, heddle: Shapes) =>
  Object.keys({ ...hadoop, ...heddle }).flatMap((route) =>
    differencesOf(route, hadoop[route] ?? {}, heddle[route] ?? {}),
  );
