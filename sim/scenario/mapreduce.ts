// The commands for MapReduce jobs.

import { mapReduceSubmission } from '../../client/mapreduce/submission.ts';
import { parseTaskAttemptId } from '../../lib/ids.ts';
import { type Part, PretendMapReduce } from '../mapreduce.ts';
import { enter } from './actions.ts';
import type { Commands } from './scene.ts';
import { liveContainers } from './views.ts';

/** `m3`, or `m3.0` with the attempt's number. */
function shortName(attemptId: string, withNumber = true): string {
  const { type, task, attempt } = parseTaskAttemptId(attemptId) ?? {};
  return `${type}${task}${withNumber ? `.${attempt}` : ''}`;
}

export const mapReduce: Commands = {
  /**
   * `mapreduce NAME maps= reduces= map-time= reduce-time= out= fail-on=NODES walled-in=NODES broken=m3 hung=r0.0 JOB.KEY=…`.
   * Prints the reasons in the answer to its submission that it cannot outwait.
   */
  mapreduce(scene, given) {
    const name = given.operand();
    const times = { m: given.number('map-time', 1000), r: given.number('reduce-time', 1000) };
    const [badNodes, broken, hung] = [given.list('fail-on'), given.list('broken'), given.list('hung')];
    const walledIn = given.list('walled-in');
    const job = {
      mapCount: given.number('maps', 1),
      reduceCount: given.number('reduces', 1),
      outputDirectory: given.text('out') ?? `/${name}`,
    };
    const configuration = scene.configuration.with(given.keys());
    const pretend = new PretendMapReduce(scene.cluster, job, configuration, ({ id, type, node }) =>
      badNodes.includes(node) || scene.brokenNodes.has(node) || broken.includes(shortName(id, false))
        ? { durationMs: 100, exitCode: 1, stderr: 'it broke' }
        : {
            durationMs: times[type],
            exitCode: 0,
            hangs: hung.includes(shortName(id)),
            isWalledIn: walledIn.includes(node),
          },
    );
    const submission = mapReduceSubmission(job, configuration, []);
    const application = enter(scene, { ...submission, name, user: 'u0' }, { task: pretend.task }, []);
    application.pretend = pretend;
    const { reasons } = scene.cluster.report(application.id);
    return reasons.map(({ code }) => code).filter((code) => code === 'NEVER_FIT_TOGETHER');
  },
  /** `lose APP m0.0…`: those map outputs vanish from their disks, and nobody is told. */
  lose(scene, given) {
    const { outputs } = scene.application(given.operand()).pretend ?? {};
    const names = given.operands.splice(0);
    for (const id of outputs?.keys() ?? []) if (names.includes(shortName(id))) outputs?.delete(id);
  },
  /** `mkdir PATH` */
  mkdir(scene, given) {
    scene.cluster.files.apply({ kind: 'makeTree', path: given.operand() });
  },
  /** `ls PATH`: with the attempt that wrote each part file. */
  ls(scene, given) {
    const folder = scene.cluster.files.at(given.operand());
    if (!(folder instanceof Map)) return ['absent'];
    const entries = Array.from(folder, ([name, entry]) =>
      typeof entry === 'string' && entry ? `${name}=${shortName((JSON.parse(entry) as Part).attemptId)}` : name,
    );
    return [entries.sort().join(' ') || 'empty'];
  },
  /** `tasks APP`: its progress, and the attempts that run. */
  tasks(scene, given) {
    const { id } = scene.application(given.operand());
    const { mapFraction = 0, reduceFraction = 0 } = scene.cluster.report(id).progress ?? {};
    const live = liveContainers(scene, id);
    const running = live.map(({ tag, node, isAppMaster }) => `${isAppMaster ? 'master' : shortName(tag)}@${node}`);
    return [[`map=${mapFraction} reduce=${reduceFraction}`, ...running.sort()].join(' ')];
  },
  /** `story APP`: the attempts that failed or were killed, then why the job failed, and its counts of tasks. */
  story: (scene, given) =>
    scene.cluster.history(scene.application(given.operand()).id).events.flatMap((event) => {
      const { kind, taskAttemptId, node, exitStatus, message, reasonCode, counters } = event;
      if (kind.startsWith('ATTEMPT_')) return `${kind} ${shortName(taskAttemptId)} ${node} ${exitStatus}`;
      if (kind !== 'JOB_FINISHED') return kind === 'NODE_LISTED' ? `${kind} ${node}` : [];
      const counts = Object.entries(counters)
        .filter(([name]) => /\t(Tasks|Launched|Failed|Killed)/.test(name))
        .map(([name, value]) => `${name.split('\t')[1]}=${value}`);
      return [reasonCode ?? message, ...counts.sort()].join(', ');
    }),
};
