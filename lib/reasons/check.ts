// What only `heddle check` looks for.
import { aboutKey } from './configuration.ts';
import { type Catalog, counted, listed, printable, quoted } from './wording.ts';

const guessed = (guess: string | undefined): string => (guess ? ` Did you mean ${printable(guess)}?` : '');

export const checkReasons = {
  UNKNOWN_KEY: (f: { key: string; guess: string | undefined }) =>
    aboutKey(f.key, `is not a key that Heddle knows, so it has no effect.${guessed(f.guess)}`),
  SETTINGS_FOR_NO_QUEUE: (f: {
    key: string;
    queue: string;
    count: number;
    listKey: string;
    guess: string | undefined;
  }) => ({
    message: `There is no queue ${printable(f.queue)}, but ${counted(f.count, 'key')} would configure it.${guessed(f.guess) || ` List it in ${f.listKey}, or remove its keys.`}`,
    key: f.key,
  }),
  UNBOUND_VARIABLE: (f: { key: string; variable: string }) =>
    aboutKey(
      f.key,
      `uses the variable ${quoted(f.variable)}, which nothing sets, so it stays as written. Give it in a file or with -D.`,
    ),
  OTHER_SCHEDULER: (f: { key: string; value: string }) =>
    aboutKey(
      f.key,
      `is ${quoted(f.value)}, but Heddle always runs the capacity scheduler. Put the queues in capacity-scheduler.xml.`,
    ),
  MISNAMED_FILE: (f: { guess: string }) => ({ message: `This file is not read.${guessed(f.guess)}` }),
  NO_CONFIGURATION_FILES: (f: { names: string[] }) => ({
    message: `This folder has none of ${listed(f.names)}, so every default applies.`,
  }),
} satisfies Catalog;
