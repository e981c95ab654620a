// Makes a cluster of a folder as `up` would, and fits a workload's events to it.
import { existsSync, statSync } from 'node:fs';
import { currentName } from '../../lib/config/keys/all.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { SCHEDULER } from '../../lib/config/keys/scheduler.ts';
import { formatProblem, isError, type Place, type Problem, problem, refusal } from '../../lib/config/problems.ts';
import { formatLabelList } from '../../lib/labels.ts';
import type { NodeDescription } from '../../lib/protocol/messages.ts';
import { labelsNamedBy } from '../../lib/queues/placement.ts';
import { readSchedulerConfig } from '../../lib/queues/scheduler-config.ts';
import { type Cause, explain } from '../../lib/reasons/reasons.ts';
import { listed } from '../../lib/reasons/wording.ts';
import { readSettings } from '../../services/nodemanager/settings.ts';
import type { Change, QueueFiles, Setup } from '../../sim/workload/workload.ts';
import { type Examination, examine } from '../check/examine.ts';
import type { NodeSpec } from '../local/cluster-yaml.ts';
import { layoutOf, nodeSettings, resolveFolder } from '../local/plan.ts';
import type { Settings } from '../local/record.ts';
import { shortPartition } from '../reports/amounts.ts';
import { badWorkload } from './read-workload.ts';
import type { Action, Workload, WorkloadEvent } from './workload.ts';

// Nodes' directories are named under it, and never made.
const NOWHERE = '/simulated';

export interface Prepared extends Setup {
  folder: string;
  /** The settings of `--try`. */
  tried?: Settings | undefined;
  /** Those of the warnings that `heddle check` gives too. */
  flaws: string[];
  nodesFrom: 'cluster.yaml' | 'the workload' | 'the default layout';
  warnings: string[];
}

export function prepare(folder: string, settings: Settings, workload: Workload): Prepared {
  resolveFolder(folder);
  const { configuration: written, config, policy, problems } = examine(folder, settings);
  if (!config || problems.some(isError)) throw refusal(problems);
  const layout = layoutOf(folder, written.get(resourceManagerKeys.labels), labelsNamedBy(config));
  const ownNodes = layout.listsNodes ? undefined : workload.nodes;
  const specs = ownNodes ?? layout.nodes;
  const joining = workload.events.flatMap(({ action }) => (action.kind === 'join' ? action.nodes : []));
  const undeclared = [...new Set([...specs, ...joining].flatMap(({ label }) => label || []))]
    .filter((name) => ![...layout.labels, ...layout.assumed].some((label) => label.name === name))
    .map((name) => ({ name, exclusive: true }));
  const labels = {
    [resourceManagerKeys.labels.name]: formatLabelList(layout.labels),
    [resourceManagerKeys.assumedLabels.name]: formatLabelList([...layout.assumed, ...undeclared]),
  };
  const configuration = written.with(labels);
  const describe = (spec: NodeSpec): NodeDescription => ({
    ...readSettings(configuration.with(nodeSettings(NOWHERE, spec, configuration))).description,
    address: `${spec.name}:8041`,
  });
  const running = { ...settings, ...labels, [clusterKeys.compat.name]: policy.name };
  const flaws = problems.map(formatProblem);
  const fitter = new EventFitter(folder, running, specs, describe, flaws);
  const events = workload.events.map((event) => ({
    atMs: event.atMs,
    title: titleOf(event.action),
    change: fitter.changeOf(event),
  }));
  if (fitter.problems.length > 0) throw badWorkload(fitter.problems);
  const warnings = [...fitter.warnings];
  if (workload.nodes && !ownNodes) warnings.push(explain({ code: 'WORKLOAD_NODES_UNUSED', folder }).message);
  const nodesFrom = layout.listsNodes ? 'cluster.yaml' : ownNodes ? 'the workload' : 'the default layout';
  return { folder, configuration, nodes: specs.map(describe), events, nodesFrom, flaws, warnings };
}

/** Default nodes follow from a folder's labels and settings, so two folders may get different ones unasked. */
export function warnOfUnlikeNodes(first: Prepared, second: Prepared): void {
  if (first.nodesFrom !== 'the default layout' && second.nodesFrom !== 'the default layout') return;
  const hardwareOf = ({ nodes }: Prepared) =>
    nodes.map(({ label, resource }) => JSON.stringify([label, resource])).sort();
  if (hardwareOf(first).join() === hardwareOf(second).join()) return;
  second.warnings.push(explain({ code: 'UNLIKE_NODES', first: first.folder, second: second.folder }).message);
}

/** Follows the events in order of time, so it knows which nodes there are and what the files say. */
class EventFitter {
  readonly problems: Problem[] = [];
  readonly warnings: Set<string>;
  private readonly names: Set<string>;
  /** The last that loaded. Only the run can tell whether the cluster accepts them, so these serve for warnings. */
  private files: QueueFiles;

  constructor(
    private readonly folder: string,
    private readonly settings: Settings,
    nodes: readonly NodeSpec[],
    private readonly describe: (spec: NodeSpec) => NodeDescription,
    warnings: string[],
  ) {
    this.names = new Set(nodes.map(({ name }) => name));
    this.files = { folder, edits: {} };
    this.warnings = new Set(warnings);
  }

  changeOf({ action, place }: WorkloadEvent): Change {
    const fault = (cause: Cause) => this.problems.push(problem('heddleError', cause, place));
    switch (action.kind) {
      case 'join':
        for (const { name } of action.nodes) {
          if (this.names.has(name)) fault({ code: 'NODE_JOINS_TWICE', node: name });
          this.names.add(name);
        }
        return { kind: 'join', nodes: action.nodes.map(this.describe) };
      case 'refresh': {
        const isFolder = existsSync(action.folder) && statSync(action.folder).isDirectory();
        if (!isFolder) fault({ code: 'NO_REFRESH_FOLDER', path: action.written });
        return this.refresh(place, (files) => (isFolder ? { folder: action.folder, edits: {} } : files));
      }
      case 'set': {
        const added = Object.fromEntries(
          Object.entries(action.settings).map(([key, text]) => [key.replace(/^(?=root\.)/, SCHEDULER), text]),
        );
        const edit = ({ folder, edits }: QueueFiles) => ({ folder, edits: { ...edits, ...added } });
        return this.refresh(place, edit, Object.keys(added));
      }
      default:
        for (const node of action.kind === 'relabel' ? Object.keys(action.labels) : action.names) {
          if (this.names.has(node)) continue;
          fault({ code: 'NO_SUCH_NODE_THEN', node, folder: this.folder, known: [...this.names] });
        }
        return action;
    }
  }

  private refresh(place: Place, edit: (files: QueueFiles) => QueueFiles, keys: readonly string[] = []): Change {
    const load = (files: QueueFiles) => {
      // A ResourceManager reads its files in the mode that it started in.
      const { [clusterKeys.compat.name]: _, ...edits } = files.edits;
      const examined = examine(files.folder, { ...this.settings, ...edits });
      const problems = examined.problems.map((found) => (keys.includes(found.key) ? { ...found, ...place } : found));
      return { ...examined, problems, files, queues: problems.some(isError) ? undefined : examined.config };
    };
    const expected = load(edit(this.files));
    if (expected.queues) {
      const isOfEarlierEvent = ({ key }: Problem) => Object.hasOwn(expected.files.edits, key) && !keys.includes(key);
      const inert = inertKeys(expected, keys).map((key) => problem('warning', { code: 'NOT_REFRESHED', key }, place));
      for (const found of [...expected.problems, ...inert])
        if (!isOfEarlierEvent(found)) this.warnings.add(formatProblem(found));
      this.files = expected.files;
    }
    const read = (accepted: QueueFiles = { folder: this.folder, edits: {} }) => {
      const { files, queues, problems } = load(edit(accepted));
      if (!queues) throw refusal(problems);
      return { files, queues };
    };
    return { kind: 'refresh', read };
  }
}

/** Those that a refresh does not read, and of which nothing has been said yet. */
function inertKeys({ configuration, policy, problems }: Examination, keys: readonly string[]): string[] {
  const { keysRead } = readSchedulerConfig(configuration, policy);
  const isVariable = (key: string) =>
    [...keysRead].some((name) => configuration.setting(name)?.value.includes(`\${${key}}`));
  return keys.filter(
    (key) => !keysRead.has(currentName(key)) && !isVariable(key) && !problems.some((found) => found.key === key),
  );
}

function titleOf(action: Action): string {
  const pairs = (entries: [string, string][]) => listed(entries.map((entry) => entry.join('=')));
  switch (action.kind) {
    case 'join':
      return `join ${listed(action.nodes.map(({ name }) => name))}`;
    case 'relabel':
      return `relabel ${pairs(Object.entries(action.labels).map(([node, label]) => [node, shortPartition(label)]))}`;
    case 'refresh':
      return `refresh ${action.written}`;
    case 'set':
      return `set ${pairs(Object.entries(action.settings))}`;
    default:
      return `${action.kind} ${listed(action.names)}`;
  }
}
