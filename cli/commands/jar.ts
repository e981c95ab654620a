import { basename } from 'node:path';
import { explain, HeddleError } from '../../lib/reasons/reasons.ts';
import { commandNamed } from '../command-list.ts';
import { REFUSED } from '../failure.ts';
import { sleep, wordCount } from '../mapreduce/examples.ts';
import { type Program, runProgram } from '../mapreduce/program.ts';
import { streaming } from '../mapreduce/streaming.ts';
import { print, say } from '../output.ts';
import { run as runShell } from './shell.ts';

const BY_CLASS = new Map<string, Program>([
  ['org.apache.hadoop.examples.WordCount', wordCount],
  ['org.apache.hadoop.mapreduce.SleepJob', sleep],
  ['org.apache.hadoop.streaming.HadoopStreaming', streaming],
]);
const PROGRAMS = [...BY_CLASS.values()];

const HELP = `Usage: heddle jar ANY.jar JOB [options]

Runs one of Heddle's built-in jobs. Heddle runs no Java: the jar is never read, and need not exist.

${PROGRAMS.map(({ name, summary }) => `  ${name.padEnd(11)}${summary}`).join('\n')}

A jar named like hadoop-streaming.jar needs no JOB. \`heddle jar ANY.jar JOB -help\` tells more. For example:
  heddle jar examples.jar wordcount 'docs/*.md' /tmp/counts`;

export async function run([jar, ...rest]: string[]): Promise<number> {
  const isHelp = (word = '') => /^--?h(elp)?$/.test(word);
  const implied = jar === undefined || /^[^-]/.test(rest[0] ?? '') ? undefined : mainOf(jar);
  const [word, ...args] = implied ? [implied, ...rest] : rest;
  if (jar === undefined || isHelp(jar) || isHelp(word)) {
    print(HELP);
    return jar === undefined ? REFUSED : 0;
  }
  if (PROGRAMS.some(({ name }) => name === jar)) {
    const detail = `A jar's name comes first, though any will do: heddle jar examples.jar ${jar}`;
    throw new HeddleError({ code: 'BAD_USAGE', command: 'heddle jar', detail });
  }
  const program = BY_CLASS.get(word ?? '') ?? PROGRAMS.find(({ name }) => name === word);
  if (!program && commandNamed(word ?? '') !== 'shell') {
    const programs = Object.fromEntries(PROGRAMS.map(({ name, summary }) => [name, summary]));
    throw new HeddleError({ code: 'NO_SUCH_PROGRAM', program: word, programs });
  }
  say(explain({ code: 'JAR_NOT_RUN', jar: basename(jar), program: program?.name ?? 'distributed shell' }).message);
  return program ? runProgram(program, args) : runShell(args);
}

/** Two of Hadoop's jars name their own main class. */
function mainOf(jar: string): string | undefined {
  if (/streaming/i.test(basename(jar))) return 'streaming';
  return /distributedshell/i.test(basename(jar)) ? 'shell' : undefined;
}
