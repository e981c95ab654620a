// Puts scenarios to Hadoop's scheduler.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { say } from '../cli/output.ts';
import { buildJava, hadoopArguments, type JavaProgram, QUICK_START_FLAGS } from './java.ts';
import type { Answer, Outcome, Scenario } from './scenario.ts';

/** As driver/Heartbeats.java numbers them. */
const INTERLEAVED_ORDERS = Array.from({ length: 20 }, (_, order) => String(order));
const ORDERS = [...INTERLEAVED_ORDERS, '-1', '-2'];

/** For one scenario, which takes seconds. */
const PATIENCE_MS = 5 * 60_000;

const PACKAGE = 'org.apache.hadoop.yarn.server.resourcemanager';
const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const DRIVER: JavaProgram = {
  sources: beside('driver'),
  pom: beside('driver/pom.xml'),
  jars: beside('.cache/jars'),
  classes: beside('.cache/classes'),
};

export const buildDriver = (): void => buildJava(DRIVER);

/** Java's arguments for one of the driver's classes. Hadoop finds its configuration in `folders`. */
export const javaArguments = (mainClass: string, ...folders: string[]) => [
  ...QUICK_START_FLAGS,
  ...hadoopArguments(DRIVER, ...folders),
  `${PACKAGE}.${mainClass}`,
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
  const impatience = setTimeout(() => driver.kill('SIGKILL'), PATIENCE_MS).unref();
  for await (const line of createInterface(driver.stdout)) {
    impatience.refresh();
    const answer: Answer = JSON.parse(line);
    const interleaved = distinct(answer.outcomes.slice(0, INTERLEAVED_ORDERS.length)).length;
    answers.push({ ...answer, outcomes: distinct(answer.outcomes), interleaved });
    if (answers.length % 50 === 0) say(`Hadoop has answered ${answers.length} of ${scenarios.length}.`);
  }
  await closed;
  const unanswered = scenarios[answers.length];
  if (unanswered) throw new Error(`The driver stopped or hung at ${unanswered.name}.`);
  return answers;
}
