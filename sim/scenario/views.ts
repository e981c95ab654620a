// The commands that print. They show codes and figures, never wording, so a reworded message breaks no scenario.
import { type ContainerReport, type Reason, StorageChoice } from '../../lib/protocol/messages.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { nodeReport } from '../../services/resourcemanager/core/reports/cluster.ts';
import { metricsOf } from '../../services/resourcemanager/core/reports/metrics.ts';
import { queueReports } from '../../services/resourcemanager/core/reports/queues.ts';
import { headroomOf } from '../../services/resourcemanager/scheduler/limits.ts';
import type { Tenant } from '../../services/resourcemanager/scheduler/model.ts';
import { accountOf } from '../../services/resourcemanager/scheduler/partitions.ts';
import type { Arguments } from './arguments.ts';
import type { Commands, Scene } from './scene.ts';

/** `a=2 b=1`, in order of name. */
function tally(names: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const name of [...names].sort()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Array.from(counts, ([name, count]) => `${name}=${count}`).join(' ') || 'none';
}

/** One line for each application named, or for all of them. */
function each(scene: Scene, given: Arguments, describe: (id: string, name: string) => string): string[] {
  const names = given.operands.length > 0 ? given.operands.splice(0) : [...scene.applications.keys()];
  return names.map((name) => `${name}: ${describe(scene.application(name).id, name)}`);
}

export function liveContainers(scene: Scene, id: string): ContainerReport[] {
  return scene.cluster.call((state) => [...findApplication(state, id).live].map(({ report }) => report));
}

function formatReason({ code, key, facts }: Reason, names: readonly string[]): string {
  const all = { ...facts, ...(key ? { key } : {}) };
  const shown = Object.entries(all).filter(([name]) => names.length === 0 || names.includes(name));
  shown.sort(([a], [b]) => names.indexOf(a) - names.indexOf(b));
  return [code, ...shown.map(([name, value]) => `${name}=${value || '""'}`)].join(' ');
}

export const views: Commands = {
  /** `metrics NAME...`: the series that are not zero. Of a histogram, its sum and count. */
  metrics(scene, given) {
    const metrics = scene.cluster.call(metricsOf);
    return given.operands.splice(0).flatMap((name) => {
      const samples = metrics.find((metric) => metric.name === `heddle_${name}`)?.samples;
      if (!samples) throw new Error(`there is no metric ${name}`);
      const lines = samples
        .filter(({ suffix, value }) => suffix !== '_bucket' && value !== 0)
        .map(({ suffix, labels, value }) => `${name}${suffix}{${Object.values(labels)}} ${+value.toFixed(1)}`);
      return lines.length > 0 ? lines : [`${name}: none`];
    });
  },
  /** `status APP…`: state, final status, attempts, and the codes of its reasons. */
  status: (scene, given) =>
    each(scene, given, (id) => {
      const { state, finalStatus, attempts, reasons, unfinishedIndices, blacklistedNodes } = scene.cluster.report(id);
      return [
        state === 'FINISHED' ? finalStatus : state,
        attempts.length > 1 &&
          `attempts=${attempts.map(({ exitStatus, finishedMs }) => (finishedMs > 0 ? exitStatus : 'running'))}`,
        unfinishedIndices && `unfinished=${unfinishedIndices}`,
        blacklistedNodes.length > 0 && `blacklist=${blacklistedNodes}`,
        reasons.length > 0 && `waits=${reasons.map(({ code }) => code)}`,
      ]
        .filter(Boolean)
        .join(' ');
    }),
  /** `explain APP show=used,limit`: each reason with those facts, or with all of them. */
  explain(scene, given) {
    const names = given.list('show');
    return scene.cluster
      .report(scene.application(given.operand()).id)
      .reasons.map((reason) => formatReason(reason, names));
  },
  /** `headroom APP… partition=`: how many more megabytes its user may take there. */
  headroom(scene, given) {
    const label = given.text('partition') ?? '';
    return each(scene, given, (id) =>
      scene.cluster.call((state) => {
        const { queue, user } = findApplication(state, id).tenant as Tenant;
        const partition = state.scheduler.partition(label);
        return String(headroomOf(state.scheduler.rules, partition, accountOf(partition, queue), user).memoryMb);
      }),
    );
  },
  /** `containers APP… by=node|partition`: live ones, the AppMaster's included. */
  containers(scene, given) {
    const by = given.text('by') ?? 'node';
    const placeOf = ({ node, partition, borrowed }: ContainerReport) =>
      (by === 'node' ? node : partition || 'default') + (borrowed ? '(borrowed)' : '');
    return each(scene, given, (id) => tally(liveContainers(scene, id).map(placeOf)));
  },
  /** `disks APP`: for each live container, the disks that its launch asked for and was given. */
  disks(scene, given) {
    const shown = ({ asked, given: type }: StorageChoice = StorageChoice.create()) =>
      asked ? `${asked.type}${asked.ensure ? '!' : ''}->${type}` : 'any';
    return liveContainers(scene, scene.application(given.operand()).id).map(
      ({ tag, node, localStorage, logStorage }) =>
        `${tag}@${node} local=${shown(localStorage)} log=${shown(logStorage)}`,
    );
  },
  /** `endings APP…`: finished containers, by node and exit status. */
  endings: (scene, given) =>
    each(scene, given, (id) => {
      const { containers } = scene.cluster.history(id);
      return tally(
        containers.map(({ node, exitStatus, isAppMaster }) => `${isAppMaster ? 'master' : node}:${exitStatus}`),
      );
    }),
  /** `starts APP…`: how many tasks were started once, twice and so on. */
  starts: (scene, given) =>
    each(scene, given, (_, name) => tally([...scene.application(name).starts.values()].map((count) => `${count}x`))),
  events: (scene, given) =>
    scene.cluster
      .history(scene.application(given.operand()).id)
      .events.map(({ kind, task, node, exitStatus }) =>
        [kind, task !== undefined && `task=${task}`, node, exitStatus].filter(Boolean).join(' '),
      ),
  /** `view APP`: what its AppMaster was last told, and the asks that were refused since this was last shown. */
  view(scene, given) {
    const { view, refusals } = scene.master(given.operand());
    return [
      `nodes=${view?.nodeCount}${view?.recovering ? ' recovering' : ''}`,
      ...Object.entries(view?.headroom ?? {}).map(
        ([label, { memoryMb }]) => `headroom ${label || 'default'}=${memoryMb}`,
      ),
      ...Object.entries(view?.reach ?? {}).map(
        ([id, reach]) => `ask ${id} matching=${reach.matchingNodes} usable=${reach.usableNodes}`,
      ),
      ...refusals.splice(0).map(({ code }) => `refused ${code}`),
    ];
  },
  /** `warned APP…`: how many of its live containers are marked for preemption. */
  warned: (scene, given) =>
    each(scene, given, (id) => {
      const marked = scene.cluster.call(({ warned }) =>
        [...warned.keys()].filter(({ application }) => application.record.id === id),
      );
      return tally(
        marked.map(({ report }) => (report.isAppMaster ? 'master' : report.borrowed ? 'borrowed' : 'tasks')),
      );
    }),
  /** `queues PATH… partition= show=used,guarantee`: fields of each queue's report and share, with resources as megabytes. */
  queues(scene, given) {
    const [partition, fields, paths] = [given.text('partition') ?? '', given.list('show'), given.operands.splice(0)];
    const { queues } = scene.cluster.call(queueReports);
    return queues
      .filter(({ path, leaf }) => (paths.length > 0 ? paths.includes(path) : leaf))
      .map((queue) => {
        const values = new Map(
          Object.entries({ ...queue, ...queue.shares.find((share) => share.partition === partition) }),
        );
        const shown = (value: unknown) => (value instanceof Object && 'memoryMb' in value ? value.memoryMb : value);
        return `${queue.path}: ${fields.map((field) => `${field}=${shown(values.get(field))}`).join(' ')}`;
      });
  },
  /** `processes`: what really runs on each machine, whatever the books say. */
  processes: ({ cluster }) => [
    Array.from(cluster.nodes, ([name, { running }]) => `${name}=${running.length}`).join(' '),
  ],
  nodes: (scene) =>
    scene.cluster.call((state) =>
      Array.from(state.nodes, ([name, node]) => {
        const { state: nodeState, partition, containers, reasons } = nodeReport(state, node);
        return [
          `${name}: ${nodeState}`,
          partition || 'default',
          `containers=${containers}`,
          ...reasons.map(({ code }) => code),
        ].join(' ');
      }),
    ),
};
