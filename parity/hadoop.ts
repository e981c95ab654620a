// Fetches Hadoop, compiles the driver, and puts scenarios to it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { say } from '../cli/output.ts';
import type { Answer, Outcome, Scenario } from './scenario.ts';

/** As driver/Heartbeats.java numbers them. */
const INTERLEAVED_ORDERS = Array.from({ length: 20 }, (_, order) => String(order));
const ORDERS = [...INTERLEAVED_ORDERS, '-1', '-2'];

const DRIVER = fileURLToPath(new URL('driver', import.meta.url));
const CACHE = fileURLToPath(new URL('.cache', import.meta.url));
const [JARS, CLASSES] = [join(CACHE, 'jars'), join(CACHE, 'classes')];
const PACKAGE = 'org.apache.hadoop.yarn.server.resourcemanager';
const HOSTS = join(CACHE, 'hosts');
const CLASS_PATH = [CLASSES, join(JARS, '*')].join(delimiter);

function run(program: string, ...operands: string[]): void {
  try {
    execFileSync(program, operands, { stdio: ['ignore', process.stderr, process.stderr] });
  } catch (cause) {
    throw new Error(`${program} failed. The comparison needs JDK 17 or later, and Maven.`, { cause });
  }
}

export function buildDriver(): void {
  const [pom, fetchedPom] = [join(DRIVER, 'pom.xml'), join(CACHE, 'pom.xml')];
  if (!existsSync(fetchedPom) || !readFileSync(fetchedPom).equals(readFileSync(pom))) {
    say('Fetching Hadoop from Maven Central.');
    rmSync(JARS, { recursive: true, force: true });
    run('mvn', '--batch-mode', '--quiet', '--file', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${JARS}`);
    writeFileSync(fetchedPom, readFileSync(pom));
  }
  const sources = readdirSync(DRIVER).filter((name) => name.endsWith('.java'));
  run('javac', '-proc:none', '-cp', CLASS_PATH, '-d', CLASSES, ...sources.map((name) => join(DRIVER, name)));
  // Hadoop looks up this machine's name. With a file of hosts, Java never asks a name server.
  writeFileSync(HOSTS, `127.0.0.1 localhost ${hostname()}\n`);
}

/** Java's arguments for one of the driver's classes. Hadoop finds its configuration in `folders`. */
export const javaArguments = (mainClass: string, ...folders: string[]) => [
  ...['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', `-Djdk.net.hosts.file=${HOSTS}`],
  // For Guice, on which Hadoop's web apps are built.
  '--add-opens=java.base/java.lang=ALL-UNNAMED',
  ...['-cp', [...folders, CLASS_PATH].join(delimiter), `${PACKAGE}.${mainClass}`],
];

const distinct = (outcomes: Outcome[]) => [...new Map(outcomes.map((each) => [JSON.stringify(each), each])).values()];

export async function askHadoop(scenarios: readonly Scenario[]): Promise<Answer[]> {
  buildDriver();
  const driver = spawn('java', [...javaArguments('Driver'), ...ORDERS], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(driver, 'close');
  // If the driver dies, the missing answers say so.
  driver.stdin.on('error', () => {});
  driver.stdin.end(scenarios.map((scenario) => `${JSON.stringify(scenario)}\n`).join(''));

  const answers: Answer[] = [];
  for await (const line of createInterface(driver.stdout)) {
    const answer: Answer = JSON.parse(line);
    const interleaved = distinct(answer.outcomes.slice(0, INTERLEAVED_ORDERS.length)).length;
    answers.push({ ...answer, outcomes: distinct(answer.outcomes), interleaved });
    if (answers.length % 50 === 0) say(`Hadoop has answered ${answers.length} of ${scenarios.length}.`);
  }
  await closed;
  const unanswered = scenarios[answers.length];
  if (unanswered) throw new Error(`The driver stopped at ${unanswered.name}.`);
  return answers;
}
