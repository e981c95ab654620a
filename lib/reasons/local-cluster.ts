// Clusters that `heddle up` runs on this machine, their cluster.yaml, and the demos.
import { type Catalog, listed, printable, quoted, suggestion } from './wording.ts';

export const localClusterReasons = {
  NO_CLUSTER_FOLDER: (f: { path: string; isFile: boolean }) => ({
    message: f.isFile
      ? `${quoted(f.path)} is a file. Give the folder that holds it.`
      : `There is no folder ${quoted(f.path)}. Give one that holds cluster.yaml or Hadoop's XML, or give none.`,
  }),
  MORE_FLAWS: (f: { count: number; folder: string }) => ({
    message: `There are ${f.count} more. \`heddle check\` lists all those of ${quoted(f.folder)}.`,
  }),
  MALFORMED_YAML: (f: { detail: string }) => ({
    message: `This is not valid YAML. ${printable(f.detail)}. Check the indentation, brackets and quotes here.`,
  }),
  UNKNOWN_FIELD: (f: { field: string; known: string[] }) => ({
    message: `There is no field ${quoted(f.field)} here.${suggestion(f.field, f.known) || ` Use ${listed(f.known, 20)}.`}`,
  }),
  BAD_FIELD: (f: { field: string; isEntry: boolean; text: string | undefined; expected: string }) => {
    const subject = `${f.isEntry ? 'An entry of ' : ''}${printable(f.field) || 'The file'}`;
    return { message: `${subject}${f.text === undefined ? '' : ` is ${quoted(f.text)}, but`} must be ${f.expected}.` };
  },
  UNDECLARED_LABEL: (f: { label: string; known: string[] }) => ({
    message:
      `There is no label ${quoted(f.label)}.${suggestion(f.label, f.known)} ` +
      `Add it under labels, or use one that is there (${listed(f.known)}).`,
  }),
  NODE_NAMED_TWICE: (f: { name: string }) => ({
    message: `An earlier node is also called ${quoted(f.name)}. Give each its own name.`,
  }),
  TOO_MANY_NODES: (f: { count: number; most: number }) => ({
    message: `This makes ${f.count} nodes. Each is a process, so a local cluster may have at most ${f.most}.`,
  }),
  KEY_SET_BY_UP: (f: { key: string }) => ({
    message: `\`heddle up\` sets ${f.key} itself. Describe nodes in cluster.yaml, and move files with HEDDLE_HOME.`,
    key: f.key,
  }),
  OTHER_CLUSTER_RUNNING: (f: { home: string; folder: string | undefined }) => ({
    message:
      `The cluster ${f.folder === undefined ? 'without a folder' : `of ${quoted(f.folder)}`} is running in ` +
      `${quoted(f.home)}. Stop it with \`heddle down\`, or set HEDDLE_HOME to run another beside it.`,
  }),
  SETTING_CHANGED: (f: { key: string }) => ({
    message: `The cluster is running without this value of ${printable(f.key)}. Run \`heddle down\` first to change it.`,
    key: f.key,
  }),
  HOME_UNUSABLE: (f: { home: string; detail: string }) => ({
    message: `Cannot use ${quoted(f.home)} (${printable(f.detail)}). Make it a writable folder, or set HEDDLE_HOME to one.`,
  }),
  TMPDIR_UNUSABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot make a temporary folder in ${quoted(f.path)} (${printable(f.detail)}). Set TMPDIR to a writable one.`,
  }),
  COMMA_IN_HOME: (f: { home: string }) => ({
    message: `${quoted(f.home)} has a comma, which YARN's lists of directories cannot hold. Set HEDDLE_HOME to a path without one.`,
  }),
  BAD_DAEMON_RECORD: (f: { path: string; detail: string }) => ({
    message: `Cannot read ${quoted(f.path)} (${printable(f.detail)}). End the processes in cluster.json, then delete both files.`,
  }),
  DAEMON_DID_NOT_START: (f: { name: string; detail: string; log: string }) => ({
    message: `${f.name} did not start. ${f.detail}\nIts log is ${printable(f.log)}`,
  }),
  START_CUT_SHORT: () => ({
    message: 'An earlier `heddle up` was cut short while the cluster started. Run `heddle down`, then try again.',
  }),
  NODES_NOT_IN_FOLDER: (f: { nodes: string[] }) => ({
    message: `Still running, but no longer in the folder: ${f.nodes.join(', ')}. \`heddle down\` stops them with the rest.`,
  }),
  OLD_PORT_TAKEN: (f: { address: string }) => ({
    message:
      `Nodes and jobs expect the ResourceManager at ${f.address}, but that port is now in use. ` +
      'Stop what holds it, or run `heddle down` first to get a new one.',
  }),
  DAEMON_DIED: (f: { name: string; logs: string }) => ({
    message: `${f.name} has died. \`heddle up --detach\` starts it again. Its log is in ${printable(f.logs)}`,
  }),
  DAEMON_FROZEN: (f: { name: string; pid: number; seconds: number }) => ({
    message:
      `${f.name}, process ${f.pid}, is alive but has not answered for ${f.seconds} s. If it was suspended, run ` +
      `\`kill -CONT ${f.pid}\`. Otherwise run \`kill -9 ${f.pid}\` and \`heddle up\` again; containers outlive that.`,
  }),
  DAEMON_WILL_NOT_STOP: (f: { name: string; pid: number }) => ({
    message: `Cannot stop ${f.name}, process ${f.pid}. Run \`heddle down\` as the user who started it.`,
  }),
  EXPORTS_OUTDATED: (f: { elsewhere: string }) => ({
    message: `HEDDLE_RM sends commands to ${quoted(f.elsewhere)}, not here. Run: eval "$(heddle env)"`,
  }),
  CLUSTER_DID_NOT_START: (f: { detail: string }) => ({
    message: f.detail.replace(/^heddle: /m, '').trim() || '`heddle up` ended before the cluster was ready.',
  }),
  NO_NODE_TOKEN: (f: { key: string }) => ({
    message: `This node has no token to join with. Paste what \`heddle join --node NAME\` prints on the ResourceManager's machine, or name a file that holds one in ${f.key}.`,
    key: f.key,
  }),
  CANNOT_WRITE_TOKEN: (f: { path: string; detail: string }) => ({
    message: `Cannot write ${quoted(f.path)} (${printable(f.detail)}). Give a file in a writable folder.`,
  }),
  UNKNOWN_DEMO: (f: { name: string; known: string[] }) => ({
    message: `There is no demo ${quoted(f.name)}.${suggestion(f.name, f.known) || ` Choose from: ${listed(f.known)}.`}`,
  }),
  DEMO_WENT_WRONG: (f: { expected: string; found: string }) => ({
    message: `The demo went wrong: it expected ${f.expected}, but found ${printable(f.found)}.`,
  }),
  ONE_LOOPBACK_ADDRESS: () => ({
    message:
      'Nodes share the address 127.0.0.1, so Spark takes them for one, and excludes all or none. On macOS, add one for each node first: sudo ifconfig lo0 alias 127.0.0.2, and so on.',
  }),
} satisfies Catalog;
