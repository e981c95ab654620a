// Workloads for `heddle simulate`, and what a simulation has to say of itself.
import { type Catalog, counted, listed, printable, quoted, suggestion } from './wording.ts';

const MOST_ERRORS_SHOWN = 10;

export const workloadReasons = {
  BAD_WORKLOAD: (f: { errors: string[] }) => {
    const lines = f.errors.slice(0, MOST_ERRORS_SHOWN);
    if (f.errors.length > lines.length) lines.push(`… and ${f.errors.length - lines.length} more.`);
    if (f.errors.length > 1) lines.unshift(`The workload has ${f.errors.length} errors:`);
    return { message: lines.join('\n  ') };
  },
  MALFORMED_JSON: (f: { detail: string }) => ({
    message: `This is not valid JSON. ${printable(f.detail)}. Check the commas, brackets and quotes here.`,
  }),
  NO_JOBS: () => ({
    message: 'It has no job to run. Give YAML with a list of jobs, an SLS trace, or the JSON of /ws/v1/cluster/apps.',
  }),
  APPS_AS_XML: () => ({
    message: "This is the XML form of /ws/v1/cluster/apps. Ask for JSON, as with curl -H 'Accept: application/json'.",
  }),
  WORKLOAD_TOO_LARGE: (f: { most: number; things: string }) => ({
    message: `This makes more than ${f.most} ${f.things}, which is the most that can be simulated. Ask for fewer.`,
  }),
  NO_REPETITION: () => ({
    message:
      '`until` ends a repetition, so it needs `every`, and must come after `at`, or the end of its range. ' +
      'To kill a job, give `lifetime`.',
  }),
  NOT_ONE_ACTION: (f: { known: string[] }) => ({
    message: `An event does one thing. Give exactly one of ${listed(f.known, 20)}.`,
  }),
  NO_SUCH_NODE_THEN: (f: { node: string; folder: string; known: string[] }) => ({
    message:
      `At that time the cluster of ${quoted(f.folder)} has no node ${quoted(f.node)}.` +
      (suggestion(f.node, f.known) || ` It has ${listed(f.known)}.`),
  }),
  NODE_JOINS_TWICE: (f: { node: string }) => ({
    message: `The cluster already has a node ${quoted(f.node)}. Give another name, or use \`restart\` to bring it back.`,
  }),
  NO_REFRESH_FOLDER: (f: { path: string }) => ({
    message: `There is no folder ${quoted(f.path)}. Give its path from the folder that holds the workload.`,
  }),
  NOT_REFRESHED: (f: { key: string }) => ({
    message: `A refresh does not apply ${quoted(f.key)}. To try it, give it with -D, or set it in a folder for --compare.`,
  }),
  UNLIKE_NODES: (f: { first: string; second: string }) => ({
    message:
      `${quoted(f.first)} and ${quoted(f.second)} run on different nodes, since a folder that lists none gets default ` +
      'ones for its own labels and settings. To compare on the same hardware, list the same nodes in each cluster.yaml.',
  }),
  NO_TASK_DURATION: () => ({
    message: 'This task needs container.duration.ms, or a container.end.ms that is after its container.start.ms.',
  }),
  WORKLOAD_NODES_UNUSED: (f: { folder: string }) => ({
    message: `The cluster.yaml of ${quoted(f.folder)} lists nodes, so those of the workload are not used.`,
  }),
  TRACE_APPROXIMATED: () => ({
    message:
      'From an SLS trace: reduces are asked for once all maps have ended. Hosts are not preferred, ' +
      'opportunistic containers count as guaranteed, and job.end.ms is ignored.',
  }),
  APPS_APPROXIMATED: (f: { skipped: number }) => ({
    message:
      'Approximate: the reply has totals, not containers. Each application keeps its arrival, user, queue, labels and ' +
      'priority. It becomes a 1 GB AppMaster and one wave of equal tasks, as many as its mean vcores, that use up its ' +
      `memory-seconds. One that held under 2 GB keeps its running time instead.${f.skipped > 0 ? ` Left out, since they used nothing: ${counted(f.skipped, 'application')}.` : ''}`,
  }),
  RUNS_FOR_EVER: () => ({ message: 'Nothing held it back: its tasks were still running at the end.' }),
  NO_PROGRESS: () => ({
    message: 'The run was stopped, since containers kept starting but no task had succeeded for over a day.',
  }),
  REPORT_OVER_INPUT: (f: { path: string }) => ({
    message: `${quoted(f.path)} is the workload or a file of a cluster folder. Give --html another file, such as report.html.`,
  }),
  REPORT_UNWRITABLE: (f: { path: string; detail: string }) => ({
    message: `Cannot write the report to ${quoted(f.path)} (${printable(f.detail)}). Give a file in a writable folder.`,
  }),
} satisfies Catalog;
