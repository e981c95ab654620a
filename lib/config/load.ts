import { existsSync, lstatSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { policyOf } from '../policy.ts';
import { MOST_CONFIGURATION_FILES } from '../protocol/limits.ts';
import { HeddleError } from '../reasons/reasons.ts';
import { BUILT_IN, Configuration, type Setting, settingsOf } from './configuration.ts';
import { namesIn, namingProblems } from './file-names.ts';
import { currentName, declaredKey } from './keys/all.ts';
import { clusterKeys } from './keys/cluster.ts';
import { isError, judged, type Place, type Problem, problem, refusal } from './problems.ts';
import { readTextFile } from './text-file.ts';
import { type Entry, type Include, type Property, parseProperties } from './xml.ts';

/** Each overrides those before it. */
export const CONFIGURATION_FILES = [
  'core-site.xml',
  'yarn-site.xml',
  'mapred-site.xml',
  'resource-types.xml',
  'capacity-scheduler.xml',
];

export interface LoadOptions {
  /** A folder, or one XML file. */
  folder?: string;
  /** More of either, each of which overrides what came before. */
  additions?: readonly string[];
  /** These beat even what a file marks final. */
  overrides?: Record<string, string>;
  environment?: NodeJS.ProcessEnv;
}

export function loadConfiguration(options: LoadOptions = {}): Configuration {
  const { configuration, problems } = readConfiguration(options);
  const verdicts = judged(problems, policyOf(configuration));
  if (verdicts.some(isError)) throw refusal(verdicts);
  return configuration;
}

/** Reads all that it can, and reports the rest. */
export function readConfiguration({ folder, additions = [], overrides = {}, environment = process.env }: LoadOptions): {
  configuration: Configuration;
  problems: Problem[];
} {
  const reader = new FileReader();
  const properties = [folder, ...additions]
    .flatMap(filesIn)
    .flatMap((file) => reader.read(file, { file: '', line: 0 }, []));
  const defaults = {
    [clusterKeys.home.name]: environment.HEDDLE_HOME || join(homedir(), '.heddle'),
    'hadoop.tmp.dir': '/tmp/hadoop-${user.name}',
  };
  const settings = [
    ...settingsOf(defaults, BUILT_IN),
    ...effectiveSettings(properties, reader.problems),
    // In Hadoop these are Java's system properties, which beat the files.
    ...settingsOf({ 'user.name': userName(environment), 'user.home': homedir() }, BUILT_IN),
    ...settingsOf(overrides, '-D'),
  ];
  const configuration = withAbsoluteHome(new Configuration(settings, { ...environment }, reader.files));
  return { configuration, problems: reader.problems };
}

/** What a daemon passes over in its files. `heddle check` says this too, and much more. */
export function fileWarnings({ folder }: LoadOptions): Problem[] {
  const misnamed = folder ? namingProblems(folder, namesIn(folder), CONFIGURATION_FILES) : [];
  const { configuration, problems } = readConfiguration({ folder });
  const miscased = configuration.names().flatMap((key) => {
    const [guess, place] = [declaredKey(key.toLowerCase())?.name, configuration.setting(key)];
    return guess && place && !declaredKey(key) ? problem('warning', { code: 'UNKNOWN_KEY', key, guess }, place) : [];
  });
  const passedOver = problems.filter((found) => !isError(found));
  return [...misnamed.filter(({ code }) => code === 'MISNAMED_FILE'), ...passedOver, ...miscased];
}

function filesIn(folder: string | undefined): string[] {
  if (folder === undefined) return [];
  if (!existsSync(folder)) throw new HeddleError({ code: 'CONFIGURATION_MISSING', path: folder });
  if (!statSync(folder).isDirectory()) return [folder];
  // A broken link or a closed folder must not pass for a file that was left out.
  return CONFIGURATION_FILES.map((name) => join(folder, name)).filter((path) => {
    try {
      return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    } catch {
      return true;
    }
  });
}

class FileReader {
  readonly files: string[] = [];
  readonly problems: Problem[] = [];

  read(file: string, namedAt: Place, includers: readonly string[]): Property[] {
    this.files.push(file);
    let text: string;
    try {
      text = readTextFile(file);
    } catch (error) {
      if (!(error instanceof HeddleError)) throw error;
      this.problems.push(problem('error', error, namedAt));
      return [];
    }
    const { entries, problems } = parseProperties(text, file);
    for (const found of problems) this.problems.push(found);
    return this.inlined(entries, [...includers, resolve(file)]);
  }

  private inlined(entries: readonly Entry[], includers: readonly string[]): Property[] {
    return entries.flatMap((entry) => ('href' in entry ? this.included(entry, includers) : entry));
  }

  private included(include: Include, includers: readonly string[]): Property[] {
    const { href, fallback } = include;
    const local = href.replace(/^file:(\/\/(localhost)?)?(?=\/)/i, '');
    const path = isAbsolute(local) ? local : join(dirname(include.file), local);
    if (/^[a-z][a-z\d+.-]+:/i.test(local)) {
      this.problems.push(problem(fallback ? 'warning' : 'heddleError', { code: 'REMOTE_INCLUDE', href }, include));
      return this.inlined(fallback ?? [], includers);
    }
    if (fallback && !existsSync(path)) return this.inlined(fallback, includers);
    if (!includers.includes(resolve(path)) && this.files.length < MOST_CONFIGURATION_FILES)
      return this.read(path, include, includers);
    this.problems.push(problem('error', { code: 'ENDLESS_INCLUDES', href, most: MOST_CONFIGURATION_FILES }, include));
    return [];
  }
}

/** The last value of each key, unless an earlier one is final. */
function effectiveSettings(properties: readonly Property[], problems: Problem[]): Setting[] {
  const settings = new Map<string, Setting>();
  const locks = new Map<string, Property>();
  for (const property of properties) {
    const { name, value, file, line } = property;
    const key = currentName(name);
    const [earlier, lock] = [settings.get(key), locks.get(key)];
    const differs = value !== undefined && value !== earlier?.value;
    if (lock) {
      if (differs) problems.push(problem('warning', { code: 'KEY_IS_FINAL', key: name, lock }, property));
      continue;
    }
    if (differs && earlier && earlier.file === file) {
      problems.push(problem('warning', { code: 'KEY_SET_TWICE', key: name, earlierLine: earlier.line }, property));
    }
    if (value !== undefined) settings.set(key, { name, value, file, line });
    if (property.final) locks.set(key, property);
  }
  return [...settings.values()];
}

/** Daemons and containers have working directories of their own. */
function withAbsoluteHome(configuration: Configuration): Configuration {
  const home = configuration.get(clusterKeys.home) || join(homedir(), '.heddle');
  const absolute = resolve(home.replace(/^~(?=\/|$)/, homedir));
  const { name } = clusterKeys.home;
  return configuration.with({ [name]: absolute }, configuration.setting(name)?.file);
}

function userName(environment: NodeJS.ProcessEnv): string {
  try {
    return userInfo().username;
  } catch {
    // A container's uid often has no entry in /etc/passwd.
    return environment.USER || `uid${process.getuid?.()}`;
  }
}
