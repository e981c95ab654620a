// No key that a job is given goes unheeded in silence: one that would change its output is refused, and the rest are named.
import { BUILT_IN, type Configuration } from '../../lib/config/configuration.ts';
import { ALL_KEYS, currentName, declaredKey } from '../../lib/config/keys/all.ts';
import { clientKeys } from '../../lib/config/keys/client.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { haKeys } from '../../lib/config/keys/ha.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { placeName } from '../../lib/reasons/configuration.ts';
import { type Cause, HeddleError } from '../../lib/reasons/reasons.ts';

export type ProgramName = 'wordcount' | 'sleep' | 'streaming';

/** Of the keys that Heddle does not declare. `harmless` matches the values that ask for what it does anyway. */
const LACKING: { feature: string; names: RegExp; harmless?: RegExp }[] = [
  {
    feature: 'compressed output',
    names: /^(mapreduce\.output\.fileoutputformat|mapred\.output)\.compress$/,
    harmless: /^false$/i,
  },
  {
    feature: 'order but that of bytes, and no partitioner but the hash of the whole key',
    names:
      /^mapred(uce)?\..*((comparator|partitioner)\.(class|options)|groupfn\.class)$|^num\.key\.fields\.for\.partition$/,
    harmless: /\.HashPartitioner$/,
  },
  {
    feature: 'format but lines of text',
    names: /^mapred(uce)?\..*(in|out)put\.?format\.class$|^textinputformat\.record\.delimiter$/,
    harmless: /\.Text(In|Out)putFormat$/,
  },
  { feature: 'format but lines of text', names: /^stream\.(map|reduce)\.(in|out)put$/, harmless: /^text$/i },
  {
    feature: 'Java classes',
    names: /^mapreduce\.job\.(map|combine|reduce)\.class$|^mapred\.(mapper|combiner|reducer)\.class$/,
  },
];

const OF_JOBS = /^(mapred|mapreduce|stream|yarn\.app\.mapreduce|heddle\.(job|task|blacklist|shuffle|mapreduce))\./;
const OF_HADOOP = /^(dfs|fs|hadoop|heddle|io|ipc|map|mapred|mapreduce|stream|yarn)\./;
const FINDING_THE_CLUSTER = new Set(
  [clientKeys, clusterKeys, haKeys].flatMap((group) => Object.values(group).map(({ name }) => name)),
);
const IDLE_IN: Record<ProgramName, (name: string) => boolean> = {
  wordcount: (name) => name.startsWith('stream.') || name === jobClientKeys.maps.name,
  sleep: (name) => /^(stream|mapreduce\.(input|output))\./.test(name),
  streaming: (name) => name === jobClientKeys.mostSplitBytes.name,
};

export function refuseLackingKeys(configuration: Configuration): void {
  for (const key of configuration.names()) {
    const lack = declaredKey(key) ? undefined : LACKING.find(({ names }) => names.test(key));
    const setting = configuration.setting(key);
    if (!lack || !setting || lack.harmless?.test(setting.value.trim())) continue;
    throw new HeddleError({ code: 'KEY_UNSUPPORTED', key, where: placeName(setting), feature: lack.feature });
  }
}

/** `defined` are the names on the command line, which are held to more than a whole cluster's files are. */
export function idleKeyWarnings(configuration: Configuration, defined: string[], program: ProgramName): Cause[] {
  const known = ALL_KEYS.map(({ name }) => name).filter((name) => !isIdle(name, program));
  const idle = defined.filter((key) => isIdle(currentName(key), program) && !isMetAnyway(configuration, key));
  const warnings = idle.map((key): Cause => ({ code: 'KEY_IDLE_IN_JOB', key, program, known }));
  const byFile = new Map<string, string[]>();
  for (const name of configuration.names()) {
    const file = configuration.setting(name)?.file ?? BUILT_IN;
    if (!configuration.files.includes(file) || declaredKey(name) || isMetAnyway(configuration, name)) continue;
    if (OF_JOBS.test(name) || DEFAULT_FILE_SYSTEM.test(name)) byFile.set(file, [...(byFile.get(file) ?? []), name]);
  }
  return [...warnings, ...[...byFile].map(([file, keys]): Cause => ({ code: 'FILE_KEYS_IDLE', file, keys }))];
}

const DEFAULT_FILE_SYSTEM = /^fs\.(defaultFS|default\.name)$/;

function isMetAnyway(configuration: Configuration, name: string): boolean {
  const value = configuration.setting(name)?.value.trim() ?? '';
  if (name === 'mapreduce.framework.name') return value === 'yarn';
  return DEFAULT_FILE_SYSTEM.test(name) ? value.startsWith('file:') : LACKING.some(({ names }) => names.test(name));
}

function isIdle(name: string, program: ProgramName): boolean {
  // A streaming job's commands get every key as a variable, so a name of the user's own has its use.
  if (!declaredKey(name)) return !isAddress(name) && (program !== 'streaming' || OF_HADOOP.test(name));
  if (FINDING_THE_CLUSTER.has(name) || isAddress(name)) return false;
  return IDLE_IN[program](name) || !(OF_JOBS.test(name) || name === jobClientKeys.blockBytes.name);
}

const isAddress = (name: string): boolean => /^yarn\.resourcemanager\.(address|hostname)\b/.test(name);
