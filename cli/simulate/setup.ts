// Makes a cluster of a folder as `up` would, and fits a workload's events to it.
import { existsSync, statSync } from 'node:fs';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { formatProblem, isError, type Place, type Problem, problem, refusal } from '../../lib/config/problems.ts';
import { formatLabelList } from '../../lib/labels.ts';
import type { NodeDescription } from '../../lib/protocol/messages.ts';
import { labelsNamedBy } from '../../lib/queues/placement.ts';
import { type Cause, explain } from '../../lib/reasons/reasons.ts';
import { listed } from '../../lib/reasons/wording.ts';
import { readSettings } from '../../services/nodemanager/settings.ts';
import type { Change, Setup } from '../../sim/workload/workload.ts';
import { examine } from '../check/examine.ts';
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
  nodesFrom: 'cluster.yaml' | 'the workload' | 'the default layout';
  warnings: string[];
}

export function prepare(folder: string, settings: Settings, workload: Workload): Prepared {
  resolveFolder(folder);
  const { configuration: written, config, problems } = examine(folder, settings);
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
  const fitter = new EventFitter(folder, { ...settings, ...labels }, specs, describe, problems.map(formatProblem));
  const events = workload.events.map((event) => ({
    atMs: event.atMs,
    title: titleOf(event.action),
    change: fitter.changeOf(event),
  }));
  if (fitter.problems.length > 0) throw badWorkload(fitter.problems);
  const warnings = [...fitter.warnings];
  if (workload.nodes && !ownNodes) warnings.push(explain({ code: 'WORKLOAD_NODES_UNUSED', folder }).message);
  const nodesFrom = layout.listsNodes ? 'cluster.yaml' : ownNodes ? 'the workload' : 'the default layout';
  return { folder, configuration, nodes: specs.map(describe), events, nodesFrom, warnings };
}

/** Follows the events in order of time, so it knows which nodes there are and what the files say. */
class EventFitter {
  readonly problems: Problem[] = [];
  readonly warnings: Set<string>;
  private readonly names: Set<string>;
  private files: { folder: string; edits: Settings };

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
        if (isFolder) this.files = { folder: action.folder, edits: {} };
        else fault({ code: 'NO_REFRESH_FOLDER', path: action.written });
        return this.refresh(place);
      }
      case 'set':
        for (const [key, text] of Object.entries(action.settings))
          this.files.edits[key.replace(/^(?=root\.)/, 'yarn.scheduler.capacity.')] = text;
        return this.refresh(place);
      default:
        for (const node of action.kind === 'relabel' ? Object.keys(action.labels) : action.names) {
          if (this.names.has(node)) continue;
          fault({ code: 'NO_SUCH_NODE_THEN', node, folder: this.folder, known: [...this.names] });
        }
        return action;
    }
  }

  private refresh(place: Place): Change {
    const { folder, edits } = this.files;
    const examined = examine(folder, { ...this.settings, ...edits });
    const problems = examined.problems.map((found) =>
      Object.hasOwn(edits, found.key) ? { ...found, ...place } : found,
    );
    if (!examined.config || problems.some(isError)) return { kind: 'refused', reason: refusal(problems).reason };
    for (const found of problems) this.warnings.add(formatProblem(found));
    return { kind: 'refresh', queues: examined.config };
  }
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
