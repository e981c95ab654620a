/** Every command, by the name of its file in commands/. */
export const COMMANDS = {
  up: 'start a cluster on this machine',
  down: 'stop it, and everything that runs in it',
  env: 'print the exports that reach it',
  demo: 'show a feature on a throw-away cluster',
  shell: 'run a command in containers',
  jar: 'run a built-in MapReduce job: wordcount or sleep',
  streaming: 'run a MapReduce job written in any language',
  application: 'list, inspect, move or kill applications',
  applicationattempt: "list, inspect or fail an application's attempts",
  explain: 'say why an application waits, or how it ended',
  container: "list, inspect or signal an application's containers",
  node: 'list or inspect nodes',
  queue: 'list or inspect queues',
  cluster: 'list labels and their partitions, or attributes',
  top: 'watch the applications that use the cluster',
  rmadmin: 'refresh queues and nodes, change labels, or resize a node',
  nodeattributes: "list or change nodes' attributes",
  token: 'issue, list or revoke tokens, or rotate their key',
  backup: "save a cluster's state in one file",
  restore: 'fill an empty store from a backup',
  fault: 'break a node on purpose, or mend it',
  logs: "print or follow containers' logs",
  check: 'list the problems and shares of a configuration',
  simulate: 'rehearse a workload on a configuration, in virtual time',
  resourcemanager: 'run a ResourceManager in the foreground',
  join: 'print what adds another machine, or a user, to the cluster',
  nodemanager: 'run a NodeManager in the foreground',
  completion: 'print a completion script for bash, zsh or fish',
  version: "print Heddle's version",
};

/** The commands of `yarn` that Heddle lacks, by the feature that they need. */
const LACKING: Record<string, string[]> = {
  'store of queue settings (edit capacity-scheduler.xml, then run `heddle rmadmin -refreshQueues`)': ['schedulerconf'],
  JVM: ['classpath', 'envvars', 'daemonlog'],
  'timeline service': ['timelineserver', 'timelinereader'],
  federation: ['router', 'routeradmin', 'globalpolicygenerator'],
  'shared cache': ['sharedcachemanager', 'scmadmin'],
  'web proxy': ['proxyserver'],
  'YARN Services': ['registrydns'],
  'Fair Scheduler': ['fs2cs'],
};

export const featureNeededBy = (word: string): string | undefined =>
  Object.keys(LACKING).find((feature) => LACKING[feature]?.includes(word));

const ALIASES = new Map([
  ['app', 'application'],
  ['-version', 'version'],
  ['--version', 'version'],
  ['org.apache.hadoop.yarn.applications.distributedshell.Client', 'shell'],
]);

export function commandNamed(word: string): string | undefined {
  return Object.hasOwn(COMMANDS, word) ? word : ALIASES.get(word);
}

export const asksForHelp = (word: string): boolean => /^(--?h(elp)?|help)$/.test(word);

/** The file in commands/ that a command line is for, and its arguments. `help` takes what no other does. */
export function invocationOf([word, ...args]: string[]): { name: string; args: string[] } {
  if (word === undefined || asksForHelp(word)) {
    const topic = args.find((arg) => !asksForHelp(arg));
    return topic === undefined ? { name: 'help', args: [] } : invocationOf([topic, '--help']);
  }
  const name = commandNamed(word);
  return name ? { name, args } : { name: 'help', args: [word] };
}
