// Configuration files and their values.
import { type Catalog, quoted } from './wording.ts';

export const configurationReasons = {
  BAD_VALUE: (f: { key: string; value: string; expected: string; where: string }) => ({
    message: `${f.where}: ${f.key} is ${quoted(f.value)}, but must be ${f.expected}.`,
    key: f.key,
  }),
} satisfies Catalog;
