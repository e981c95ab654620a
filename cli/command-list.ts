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
  explain: 'say why an application waits, or how it ended',
  container: "list or inspect an application's containers",
  node: 'list or inspect nodes',
  queue: 'list or inspect queues',
  cluster: 'list labels and their partitions',
  rmadmin: 'refresh queues and nodes, change labels, or resize a node',
  nodeattributes: "list or change nodes' attributes",
  backup: "save a cluster's state in one file",
  restore: 'fill an empty store from a backup',
  fault: 'break a node on purpose, or mend it',
  logs: "print containers' logs",
  check: 'list the problems and shares of a configuration',
  simulate: 'rehearse a workload on a configuration, in virtual time',
  resourcemanager: 'run a ResourceManager in the foreground',
  nodemanager: 'run a NodeManager in the foreground',
};

const ALIASES = new Map([
  ['app', 'application'],
  ['org.apache.hadoop.yarn.applications.distributedshell.Client', 'shell'],
]);

export function commandNamed(word: string): string | undefined {
  return Object.hasOwn(COMMANDS, word) ? word : ALIASES.get(word);
}
