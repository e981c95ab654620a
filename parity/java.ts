// Fetches Hadoop's jars, and compiles and starts the small Java programs that drive them.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { say } from '../cli/output.ts';

export interface JavaProgram {
  /** The folder of its .java files. */
  sources: string;
  /** Names the jars that it needs. */
  pom: string;
  /** A folder in a cache. Programs with the same `pom` may share it. */
  jars: string;
  /** A folder in a cache. */
  classes: string;
}

/** For a JVM that lives too briefly for the optimising compiler to pay. */
export const QUICK_START_FLAGS = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

const hostsFile = ({ classes }: JavaProgram) => join(classes, 'hosts');
const classPath = ({ classes, jars }: JavaProgram) => [classes, join(jars, '*')].join(delimiter);

function run(program: string, ...operands: string[]): void {
  try {
    execFileSync(program, operands, { stdio: ['ignore', process.stderr, process.stderr] });
  } catch (cause) {
    throw new Error(`${program} failed. The comparison needs JDK 17 or later, and Maven.`, { cause });
  }
}

function fetchJars({ pom, jars }: JavaProgram): void {
  const fetchedPom = join(dirname(jars), 'pom.xml');
  if (existsSync(fetchedPom) && readFileSync(fetchedPom).equals(readFileSync(pom))) return;
  say('Fetching Hadoop from Maven Central.');
  rmSync(jars, { recursive: true, force: true });
  run('mvn', '--batch-mode', '--quiet', '--file', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${jars}`);
  writeFileSync(fetchedPom, readFileSync(pom));
}

export function buildJava(program: JavaProgram): void {
  fetchJars(program);
  const files = readdirSync(program.sources).filter((name) => name.endsWith('.java'));
  const paths = files.map((name) => join(program.sources, name));
  run('javac', '-proc:none', '-cp', classPath(program), '-d', program.classes, ...paths);
  // Hadoop looks up this machine's name. With a file of hosts, Java never asks a name server.
  writeFileSync(hostsFile(program), `127.0.0.1 localhost ${hostname()}\n`);
}

/** What any JVM that runs Hadoop needs before its main class. Hadoop finds its configuration in `folders`. */
export const hadoopArguments = (program: JavaProgram, ...folders: string[]): string[] => [
  `-Djdk.net.hosts.file=${hostsFile(program)}`,
  // For Guice, on which Hadoop's web apps are built.
  '--add-opens=java.base/java.lang=ALL-UNNAMED',
  ...['-cp', [...folders, classPath(program)].join(delimiter)],
];
