// Stock spark-submit against a cluster of real processes.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, vi } from 'vitest';
import { startTestCluster } from '../cluster/harness.ts';
import { javaHome, sparkHome } from './install.ts';

const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

export const ON_Y = ['am', 'executor'].flatMap((role) => ['--conf', `spark.yarn.${role}.nodeLabelExpression=Y`]);

/** spark-submit's flags for these settings. */
export const conf = (settings) => Object.entries(settings).flatMap(([key, value]) => ['--conf', `${key}=${value}`]);

/** Small, quick to start and quick to notice change. */
const quickSettings = (home) => ({
  'spark.yarn.jars': `local:${home}/jars/*`,
  'spark.driver.memory': '512m',
  'spark.executor.memory': '512m',
  'spark.yarn.scheduler.heartbeat.interval-ms': '500ms',
  'spark.shuffle.io.maxRetries': 0,
  'spark.locality.wait': 0,
});

export type SparkCluster = Awaited<ReturnType<typeof startSparkCluster>>;

/** Takes the options of `startTestCluster`, and `major`, the version of Spark. */
export async function startSparkCluster({ major = 4, settings, ...options } = {}) {
  const home = sparkHome(major);
  const cluster = await startTestCluster({ ...options, settings: { 'heddle.hadoop.enabled': 'true', ...settings } });
  const submissions = [];
  const jar = join(cluster.root, 'jobs.jar');
  const scratch = join(cluster.root, 'spark');

  function buildJar() {
    const classes = join(scratch, 'classes');
    const sources = ['Pi.java', 'Steered.java'].map((name) => join(import.meta.dirname, 'jobs', name));
    const tool = (name, ...args) => execFileSync(join(javaHome(), 'bin', name), ['-J-XX:TieredStopAtLevel=1', ...args]);
    tool('javac', '-proc:none', '-cp', `${home}/jars/*`, '-d', classes, ...sources);
    tool('jar', 'cf', jar, '-C', classes, '.');
  }

  /** What no test needs to vary. It keeps Spark's files inside the sandbox. */
  function writeDefaults() {
    const defaults = {
      'spark.yarn.stagingDir': `file://${scratch}`,
      'spark.local.dir': scratch,
      'spark.driver.extraJavaOptions': QUICK_JVM,
      'spark.yarn.am.extraJavaOptions': QUICK_JVM,
      'spark.executor.extraJavaOptions': QUICK_JVM,
    };
    const lines = Object.entries(defaults).map(([key, value]) => `${key} ${value}\n`);
    writeFileSync(join(scratch, 'spark-defaults.conf'), lines.join(''));
  }

  /** Runs spark-submit with just these arguments, in a shell that has run `heddle env`. */
  function submitAsTyped(args, environment = {}) {
    const child = spawn('bash', ['-c', `${exports}\nexec "$SPARK_HOME/bin/spark-submit" "$@"`, 'bash', ...args], {
      cwd: cluster.root,
      env: {
        ...cluster.environment,
        SPARK_HOME: home,
        SPARK_CONF_DIR: scratch,
        SPARK_SUBMIT_OPTS: QUICK_JVM,
        ...environment,
      },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let output = '';
    let hasEnded = false;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
      });
    }
    const result = once(child, 'close').then(([status]) => {
      hasEnded = true;
      return { status, output };
    });
    const submitted = () => /Submitted application (application_\w+)/.exec(output)?.[1];

    /** Polls for a truthy value, but gives up as soon as spark-submit has ended. */
    function until(read) {
      const valueOrEnd = () => {
        const value = read();
        if (!value && hasEnded) throw new Error(`spark-submit ended early:\n${output.slice(-4000)}`);
        return value;
      };
      return vi.waitUntil(valueOrEnd, { timeout: 120_000, interval: 100 });
    }

    /** Resolves to its output. */
    async function succeeds() {
      expect((await result).status, output.slice(-4000)).toBe(0);
      return output;
    }

    async function printLogs() {
      const logs = submitted() && (await cluster.heddle('logs', '-applicationId', submitted(), '-size', '-6000'));
      console.error(`${output.slice(-6000)}\n${logs?.stdout ?? ''}`);
    }

    const submission = { child, result, until, succeeds, printLogs, id: () => until(submitted) };
    submissions.push(submission);
    return submission;
  }

  const submit = (args, environment) =>
    submitAsTyped(['--master', 'yarn', ...conf(quickSettings(home)), ...args], environment);

  async function stop() {
    for (const { child } of submissions) child.kill('SIGKILL');
    await Promise.all(submissions.map(({ result }) => result));
    await cluster.stop();
  }

  let exports = '';
  try {
    mkdirSync(scratch);
    writeDefaults();
    buildJar();
    exports = await cluster.succeed('env');
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    cluster,
    home,
    jar,
    submit,
    submitAsTyped,
    stop,
    report: (applicationId) => cluster.client.applications.getApplication({ applicationId }),
    containers: (id) => cluster.json('container', '-list', id),
    logs: (id, ...flags) => cluster.succeed('logs', '-applicationId', id, ...flags),
    /** Call it in `beforeEach`. */
    printLogsOnFailure: () => onTestFailed(() => submissions.at(-1)?.printLogs()),
  };
}

export function expectPi(text) {
  expect(Number(/Pi is roughly ([\d.]+)/.exec(text)?.[1]), text.slice(-2000)).toBeCloseTo(Math.PI, 1);
}

/** For a job that has ended on examples/labels. */
export async function expectSuccessOnY(spark, id) {
  expect(await spark.cluster.client.waitFor(id)).toMatchObject({ type: 'SPARK', finalStatus: 'SUCCEEDED' });
  const containers = await spark.containers(id);
  expect(containers.filter(({ isAppMaster }) => isAppMaster)).toHaveLength(1);
  expect(containers.length).toBeGreaterThan(1);
  for (const container of containers) {
    expect(container).toMatchObject({ partition: 'Y', node: expect.stringMatching(/^n[34]$/), borrowed: false });
  }
}

/** Follows a running job's tracking link, and the links on that page. */
export async function expectWorkingUi(spark, id) {
  const { trackingUrl } = (await spark.report(id)).endpoint;
  const follow = (path) => fetch(new URL(path, trackingUrl));
  const page = await (await follow('/')).text();
  expect(page).toMatch(/<title>.* - Spark Jobs/);
  expect((await follow(/href="([^"]*\.css)"/.exec(page)[1])).headers.get('content-type')).toContain('text/css');
  const executors = await (await follow(`/api/v1/applications/${id}/allexecutors`)).json();
  const { executorLogs } = executors.find((executor) => executor.id !== 'driver');
  const headers = { authorization: `Bearer ${spark.cluster.file.token}` };
  expect(await (await fetch(executorLogs.stderr, { headers })).text()).toContain('Executor');
}
