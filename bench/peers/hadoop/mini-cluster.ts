// Starts Hadoop's mini cluster: a ResourceManager and its NodeManagers in one JVM, on the local file system.
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { propertiesXml } from '../../../lib/config/properties-xml.ts';
import type { Scratch } from '../../scratch.ts';
import { type Driver, startDriver } from '../driver.ts';
import { NODES } from '../layout.ts';
import { PACKAGE, type SetUp } from './set-ups.ts';

/** What a JVM of the cluster needs in order to find Hadoop. */
export interface Installation {
  javaHome: string;
  jars: string[];
  /** These come after the configuration, because they carry files of the same names. */
  testJars: string[];
  /** For every JVM: the cluster's, a client's, and those in containers. */
  flags: string[];
}

/** Jobs.java has the requests. */
export function startMiniCluster(setUp: SetUp, installation: Installation, scratch: Scratch): Promise<Driver> {
  const cwd = scratch.folder('hadoop');
  const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  const site = {
    ...setUp.site,
    'hadoop.tmp.dir': join(cwd, 'tmp'),
    'yarn.app.mapreduce.am.staging-dir': join(cwd, 'jobs'),
  };
  // Later files override the defaults that come before them, so each has every key.
  for (const name of ['core', 'yarn', 'mapred']) write(`${name}-site.xml`, propertiesXml(site));
  write('capacity-scheduler.xml', propertiesXml(setUp.scheduler));
  write('log4j.properties', logging(setUp));
  const options = [
    ...installation.flags,
    ...['-XX:-UsePerfData', `-Duser.home=${cwd}`, `-Djava.io.tmpdir=${cwd}`],
    '--add-opens=java.base/java.lang=ALL-UNNAMED',
    ...['-cp', [...installation.jars, cwd, ...installation.testJars].join(delimiter)],
  ];
  write('options', options.map((option) => JSON.stringify(option)).join('\n'));
  const env = { ...process.env, JAVA_HOME: installation.javaHome, JDK_JAVA_OPTIONS: `"@${join(cwd, 'options')}"` };
  return startDriver([...javaCommand(setUp, 'MiniCluster'), `${NODES}`], { cwd, env, scratch });
}

export const javaCommand = ({ flags }: SetUp, mainClass: string): string[] => [
  'java',
  ...flags,
  `${PACKAGE}.${mainClass}`,
];

const logging = ({ logLevel }: SetUp) => `
log4j.rootLogger=${logLevel},stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.layout=org.apache.log4j.SimpleLayout
`;
