// Hadoop's generic options, which every MapReduce program takes, and Heddle's own.

import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { configurationFolder } from '../../client/connection.ts';
import { localPath } from '../../client/mapreduce/paths.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { command, repeated, withDefinitions } from '../arguments.ts';
import type { RunFlags } from '../job/run-job.ts';
import { trackerSetting } from '../session.ts';

export interface GenericFlags extends RunFlags {
  define?: Record<string, string>;
  conf?: string[];
  files?: string[];
  archives?: string[];
  libjars?: string;
  fs?: string;
  jt?: string;
  user?: string;
}

export function programCommand(name: string, description: string, example: string): Command {
  return withDefinitions(command(name, description, example).optionsGroup('Generic options:'))
    .option('--conf <file>', 'add an XML file, or name a folder in place of $HADOOP_CONF_DIR; repeatable', repeated)
    .option('--files <a,b#name>', "files to link into each task's folder; repeatable", repeated)
    .option('--archives <a,b#name>', 'zip, jar, tar, tar.gz or tgz files to unpack there; repeatable', repeated)
    .option('--jt <host:port>', 'the ResourceManager')
    .option('--fs <uri>', 'only file:///')
    .addOption(new Option('--libjars <a,b>').hideHelp())
    .option('--user <name>', 'submit as this user; for admins')
    .option('--detach', "print the application's id and leave it running")
    .option('--json', 'print the result, with its counters, as JSON')
    .optionsGroup('Options:');
}

/** The keys that the command line sets. Refuses the generic options that Heddle cannot honour. */
export function definitionsOf({ define, fs, jt, libjars }: GenericFlags): Record<string, string> {
  if (libjars !== undefined) {
    throw new HeddleError({ code: 'NEEDS_JAVA', setting: '-libjars', instead: 'Send other files with -files.' });
  }
  if (fs !== undefined && fs !== 'local' && localPath(fs, 'input') !== '/') {
    throw new HeddleError({ code: 'PATH_NOT_LOCAL', path: fs });
  }
  return { ...trackerSetting(jt), ...define };
}

export function jobConfiguration({ conf = [] }: GenericFlags, overrides: Record<string, string>): Configuration {
  const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const base = conf.some(isFolder) ? undefined : configurationFolder(process.env);
  return loadConfiguration({ folder: base, additions: conf, overrides });
}
