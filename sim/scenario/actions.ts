// The commands that change things.
import { shellSubmission } from '../../client/shell-job.ts';
import { labelList } from '../../lib/labels.ts';
import { Ask, type StorageNeed, type StorageType, Submission } from '../../lib/protocol/messages.ts';
import { schedulerConfigOf } from '../../lib/queues/scheduler-config.ts';
import { type Resource, resource } from '../../lib/resources.ts';
import { changeApplication } from '../../services/resourcemanager/core/applications/changes.ts';
import { endFor } from '../../services/resourcemanager/core/applications/endings.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { addLabels, removeLabels, replaceLabels } from '../../services/resourcemanager/core/nodes/labels.ts';
import { refreshQueues } from '../../services/resourcemanager/core/queues.ts';
import { schedule } from '../../services/resourcemanager/core/schedule.ts';
import type { Program } from '../program.ts';
import { ScriptedMaster } from '../scripted-master.ts';
import { type Arguments, amountOf } from './arguments.ts';
import type { Commands, NamedApplication, Scene } from './scene.ts';

export function resourceOf(given: Arguments, memoryMb: number, vcores: number, prefix = ''): Resource {
  const named = ['gpu', 'vssd', 'vdisk']
    .map((type) => [type, given.number(prefix + type, 0)] as const)
    .filter(([, count]) => count > 0);
  return resource(
    given.number(`${prefix}memory`, memoryMb),
    given.number(`${prefix}vcores`, vcores),
    Object.fromEntries(named),
  );
}

/** `SSD`, or `SSD!` to ensure it. */
function storageOf(text: string | undefined): StorageNeed | undefined {
  return text === undefined ? undefined : { type: text.replace('!', '') as StorageType, ensure: text.endsWith('!') };
}

function submit(scene: Scene, given: Arguments, submission: Submission, program: Program): undefined {
  const name = given.operand();
  const priority = given.text('priority');
  const described: Submission = {
    ...submission,
    name,
    user: given.text('user') ?? 'u0',
    queue: given.text('queue') ?? 'default',
    requestId: given.text('request') ?? '',
    priority: priority === undefined ? undefined : Number(priority),
    labelExpression: given.text('label'),
    lifetimeMs: given.number('lifetime', 0),
    masterAsk: Ask.create({
      ...submission.masterAsk,
      resource: resourceOf(given, 1024, 1, 'am-'),
      labelExpression: given.text('am-label'),
    }),
  };
  enter(scene, described, program, given.list('groups'));
}

/** Submits it, and lets the scenario call it by its name. */
export function enter(scene: Scene, submission: Submission, program: Program, groups: string[]): NamedApplication {
  const application: NamedApplication = { id: '', master: program.master, starts: new Map(), log: [] };
  const { task } = program;
  const counted: Program['task'] = (run) => {
    application.starts.set(run.task, (application.starts.get(run.task) ?? 0) + 1);
    return task?.(run) ?? { durationMs: Number.POSITIVE_INFINITY, exitCode: 0 };
  };
  const watched = { ...program, task: counted, log: application.log.push.bind(application.log) };
  application.id = scene.cluster.submit(submission, watched, { groups });
  scene.applications.set(submission.name, application);
  return application;
}

function refresh(scene: Scene): undefined {
  scene.cluster.call((state) => refreshQueues(state, schedulerConfigOf(scene.configuration).config));
}

export const actions: Commands = {
  /** `set KEY=VALUE…`: a key that starts with `root.` or `.` is the scheduler's. A later `refresh` or `restart rm` reads it. */
  set(scene, given) {
    for (const [key, value] of Object.entries(given.rest())) {
      scene.settings[
        key.replace(/^(?:\.|(?=root\.))/, 'yarn.scheduler.capacity.').replace('.@', '.accessible-node-labels.')
      ] = value;
    }
  },
  refresh,
  /** `remedy APP`: sets the key that its first reason names to the value that it gives, prints both, and refreshes. */
  remedy(scene, given) {
    const [reason] = scene.cluster.report(scene.application(given.operand()).id).reasons;
    const value = reason?.facts.value;
    if (!reason || !value) return ['no value'];
    scene.settings[reason.key] = value;
    refresh(scene);
    return [`${reason.code} ${reason.key.replace('yarn.scheduler.capacity.', '')}=${value}`];
  },
  /** `move APP queue= priority=` */
  move(scene, given) {
    const { id: applicationId } = scene.application(given.operand());
    const [queue, priority] = [given.text('queue'), given.text('priority')];
    const change = { applicationId, queue, priority: priority === undefined ? undefined : Number(priority) };
    scene.cluster.call((state) => changeApplication(state, findApplication(state, applicationId), change));
  },
  /** `reset`: a new cluster, with no settings. */
  reset(scene) {
    Object.assign(scene, { settings: {}, started: undefined });
    scene.applications.clear();
    scene.brokenNodes.clear();
  },
  /** `labels X,Y(exclusive=false)` */
  labels(scene, given) {
    const labels = labelList.parse(given.operand()) ?? [];
    scene.cluster.call((state) => addLabels(state, labels));
  },
  'remove-labels'(scene, given) {
    scene.cluster.call((state) => removeLabels(state, given.operands.splice(0)));
  },
  /** `relabel n1=X n2=` */
  relabel(scene, given) {
    scene.cluster.call((state) => replaceLabels(state, { labels: given.rest(), failOnUnknownNodes: false }));
  },
  /** `node NAME… memory= vcores= gpu= label= rack= disks=SSD,DISK attributes=os:debian` */
  node(scene, given) {
    const directories = given.list('disks').map((type, place) => ({ path: `/${place}`, type: type as StorageType }));
    const description = {
      resource: resourceOf(given, 8192, 8),
      label: given.text('label') ?? '',
      rack: given.text('rack') ?? '/default-rack',
      attributes: Object.fromEntries(given.list('attributes').map((pair) => pair.split(':'))),
      localDirectories: directories,
      logDirectories: directories,
      drains: given.text('drains') === 'true',
    };
    for (const name of given.operands.splice(0)) scene.cluster.addNode({ name, ...description });
  },
  /** `shell NAME tasks= time= memory= fail-on=NODES broken=TASKS fail-after= keep-going= JOB.KEY=…`, run by Heddle's own AppMaster. */
  shell(scene, given) {
    const [durationMs, badNodes, broken] = [given.number('time', 1000), given.list('fail-on'), given.list('broken')];
    const failAfterMs = given.number('fail-after', durationMs / 10);
    const job = {
      taskCount: given.number('tasks', 1),
      resource: resourceOf(given, 1024, 1),
      keepGoing: given.text('keep-going') === 'true',
    };
    const submission = shellSubmission({ ...job, command: 'pretend' }, scene.configuration.with(given.keys()));
    return submit(scene, given, submission, {
      masterFailsOn: (node) => scene.brokenNodes.get(node)?.failsMasters ?? false,
      task: ({ node, task }) =>
        badNodes.includes(node) || scene.brokenNodes.has(node) || broken.includes(String(task))
          ? { durationMs: failAfterMs, exitCode: 1, stderr: 'it broke' }
          : { durationMs, exitCode: 0 },
    });
  },
  /** `app NAME user= queue= label= am-label= am-memory= priority= launches=false`: its AppMaster does as `ask` and `release` say. */
  app(scene, given) {
    const master = new ScriptedMaster();
    master.launches = given.text('launches') !== 'false';
    return submit(scene, given, Submission.create({ masterSpec: { command: 'scripted' } }), { master });
  },
  /** `ask APP id= count= memory= label= priority= nodes= racks= only= avoid= local=SSD! log=` */
  ask(scene, given) {
    scene.master(given.operand()).ask(
      Ask.create({
        id: given.number('id', 0),
        count: given.number('count', 1),
        priority: given.number('priority', 0),
        resource: resourceOf(given, 1024, 1),
        labelExpression: given.text('label'),
        preferredNodes: given.list('nodes'),
        preferredRacks: given.list('racks'),
        onlyPreferred: given.text('only') === 'true',
        avoidedNodes: given.list('avoid'),
        localStorage: storageOf(given.text('local')),
        logStorage: storageOf(given.text('log')),
      }),
    );
  },
  /** `release APP count= node=`: the oldest first. */
  release(scene, given) {
    const master = scene.master(given.operand());
    const node = given.text('node');
    const chosen = [...master.held.values()].filter((grant) => grant.node === (node ?? grant.node));
    for (const { containerId } of chosen.slice(0, given.number('count', chosen.length))) master.release(containerId);
  },
  /** `blacklist APP add= remove=` */
  blacklist(scene, given) {
    scene
      .master(given.operand())
      .client?.changeBlacklist({ additions: given.list('add'), removals: given.list('remove') });
  },
  kill(scene, given) {
    const { id } = scene.application(given.operand());
    scene.cluster.call((state) =>
      endFor(state, findApplication(state, id), 'KILLED', { code: 'KILLED_BY_USER', user: 'admin', diagnostics: '' }),
    );
  },
  /** `wait 30s` */
  wait(scene, given) {
    scene.cluster.clock.advance(amountOf(given.operand()));
  },
  /** `crash rm|NODE|APP…`: as `kill -9`. A node's containers live on. */
  crash(scene, given) {
    for (const name of given.operands.splice(0)) scene.process(name)?.kill();
  },
  /** `restart rm|NODE…` */
  restart(scene, given) {
    scene.cluster.configuration = scene.configuration;
    for (const name of given.operands.splice(0)) {
      if (name === 'rm') scene.cluster.startResourceManager();
      else scene.node(name).restart();
    }
  },
  'power-off'(scene, given) {
    scene.node(given.operand()).powerOff();
  },
  shutdown(scene, given) {
    scene.node(given.operand()).shutdown();
  },
  /** `pause rm|NODE|APP 1m`: as SIGSTOP, then SIGCONT. */
  pause(scene, given) {
    const { cluster } = scene;
    const name = given.operand();
    const process = scene.process(name);
    process?.pause();
    cluster.clock.advance(amountOf(given.operand()));
    process?.resume();
  },
  /** `isolate NODE…`: cut off from every other host, so it gets no containers. It still counts until it is lost. */
  isolate(scene, given) {
    for (const name of given.operands.splice(0)) scene.cluster.network.isolate(name);
  },
  /** `rejoin NODE…`, and waits the second in which they reconnect. */
  rejoin(scene, given) {
    for (const name of given.operands.splice(0)) scene.cluster.network.rejoin(name);
    scene.cluster.clock.advance(1000);
  },
  /** `scheduling off|on`: while it is off, only `step` places anything. */
  scheduling(scene, given) {
    const { runtime } = scene.cluster.resourceManager ?? {};
    if (runtime) runtime.stepsPerSlice = given.operand() === 'off' ? 0 : Number.POSITIVE_INFINITY;
    scene.cluster.call(() => {});
  },
  /** `step count=`: that many grants, or as many as can be made. */
  step(scene, given) {
    scene.cluster.call((state) => {
      const goal = state.containers.size + given.number('count', 1);
      while (state.containers.size < goal && !schedule(state, 1));
    });
  },
};
