// Finds Java and Spark for the tests, and fetches a Spark that is missing.
import { execFileSync, spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';

const RELEASES = {
  4: { version: '4.1.2', variable: 'SPARK_4_HOME' },
  3: { version: '3.5.5', variable: 'SPARK_3_HOME' },
};

/** The JDK's folder. Throws if there is none. */
export function javaHome() {
  const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin/java') : 'java';
  const { stderr } = spawnSync(java, ['-XshowSettings:properties', '-version'], { encoding: 'utf8' });
  const home = /java\.home = (.*)/.exec(stderr ?? '')?.[1];
  if (!home) throw new Error(`Cannot run ${java}. The Spark tests need JDK 17, on the PATH or in JAVA_HOME.`);
  return home;
}

/** SPARK_HOME for Spark 4 or 3: where SPARK_4_HOME or SPARK_3_HOME says, else in test/spark/.cache. */
export function sparkHome(major = 4) {
  const { version, variable } = RELEASES[major];
  if (process.env[variable]) return resolve(process.env[variable]);
  const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
  return execFileSync(join(import.meta.dirname, 'fetch-spark'), [version], options).trim();
}

/** Before any test, so that no test's time limit has to allow for a download. */
export function setup() {
  javaHome();
  sparkHome();
}
