// Why a map or reduce attempt fails. These end its stderr.
import { type Catalog, printable, quoted } from './wording.ts';

type FileFault = { node: string; path: string; detail: string };

const SHARE = 'Every node must share the file system that holds the input and output, at the same path.';

export const taskReasons = {
  NOT_A_TASK: (f: { lacking: string }) => ({
    message: `This program runs only in a container of a MapReduce job, and it lacks ${f.lacking}. Use heddle jar or heddle streaming.`,
  }),
  TASK_INPUT_UNSEEN: (f: { node: string; path: string }) => ({
    message: `Node ${f.node} cannot see the input ${quoted(f.path)}. ${SHARE}`,
  }),
  TASK_INPUT_UNREADABLE: (f: FileFault) => ({
    message: `Node ${f.node} cannot read the input ${quoted(f.path)}: ${printable(f.detail)}.`,
  }),
  TASK_INPUT_SHRANK: (f: { node: string; path: string; bytes: number }) => ({
    message: `On node ${f.node} the input ${quoted(f.path)} has ${f.bytes} bytes, fewer than when the job was submitted. Leave the input alone while a job runs. ${SHARE}`,
  }),
  TASK_INPUT_BAD_GZIP: (f: { path: string; detail: string }) => ({
    message: `The input ${quoted(f.path)} is truncated, damaged or not gzip: ${f.detail}. Check it with gzip -t, and replace or rename it.`,
  }),
  TASK_INPUT_UTF16: (f: { path: string }) => ({
    message: `The input ${quoted(f.path)} is UTF-16 text, which cannot be cut into lines and words as bytes. Save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8.`,
  }),
  TASK_LINE_TOO_LONG: (f: { source: string; mostMb: number; key: string }) => ({
    message: `A line from ${quoted(f.source)} is longer than ${f.mostMb} MB, a quarter of the container's memory. Raise ${f.key}.`,
    key: f.key,
  }),
  TASK_OUTPUT_UNSEEN: (f: { node: string; path: string }) => ({
    message: `Node ${f.node} cannot see the output folder ${quoted(f.path)}, or the job's _temporary in it. ${SHARE}`,
  }),
  TASK_OUTPUT_UNWRITABLE: (f: FileFault) => ({
    message: `Node ${f.node} cannot write the output ${quoted(f.path)}: ${printable(f.detail)}.`,
  }),
  SPILL_FAILED: (f: FileFault) => ({
    message: `Spill failed on node ${f.node}, at ${quoted(f.path)}: ${printable(f.detail)}. Free or replace that disk.`,
    key: 'yarn.nodemanager.local-dirs',
  }),
  SPILL_DAMAGED: (f: { path: string }) => ({
    message: `The file ${quoted(f.path)} no longer holds what was written to it. Check that disk.`,
  }),
  STREAM_COMMAND_UNSTARTED: (f: { role: string; program: string; node: string; detail: string }) => ({
    message:
      `Cannot run the ${f.role} ${quoted(f.program)} on node ${f.node}: ${printable(f.detail)}. ` +
      'Send a script with -files, and install its interpreter on every node. No shell runs the command.',
  }),
  STREAM_COMMAND_FAILED: (f: { role: string; command: string; exitCode: number }) => ({
    message: `The ${f.role} ${quoted(f.command)} failed. PipeMapRed.waitOutputThreads(): subprocess failed with code ${f.exitCode}`,
    key: 'stream.non.zero.exit.is.failure',
  }),
  TOO_MANY_COUNTERS: (f: { kept: number; name: string }) => ({
    message: `Too many counters: there is no room for ${quoted(f.name)} after ${f.kept} others. Use fewer or shorter names, or raise mapreduce.job.counters.max.`,
    key: 'mapreduce.job.counters.max',
  }),
  UNKNOWN_AGGREGATOR: (f: { recordKey: string; known: string[] }) => ({
    message: `-reducer aggregate needs keys of the form TYPE:name, and got ${quoted(f.recordKey)}. The types are ${f.known.join(', ')}.`,
  }),
  AGGREGATE_NOT_A_NUMBER: (f: { recordKey: string; value: string }) => ({
    message: `-reducer aggregate cannot read ${quoted(f.value)} as a number for ${quoted(f.recordKey)}. Have the mapper print the key, a tab and a number of that type.`,
  }),
} satisfies Catalog;
