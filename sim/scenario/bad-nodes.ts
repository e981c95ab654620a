// The commands for nodes on which work fails, and for what jobs make of that.
import { Fault_Kind } from '../../lib/protocol/messages.ts';
import type { Commands } from './scene.ts';

export const badNodes: Commands = {
  /** `break NODE… masters=true`: from now on, tasks of shell jobs that start there fail; with `masters`, AppMasters too. */
  break(scene, given) {
    const failsMasters = given.text('masters') === 'true';
    for (const name of given.operands.splice(0)) scene.brokenNodes.set(name, { failsMasters });
  },
  mend(scene, given) {
    for (const name of given.operands.splice(0)) scene.brokenNodes.delete(name);
  },
  /** `fault NODE KIND|clear [TYPE|DIRECTORY]`: as `heddle fault`, through the NodeManager's own code. */
  fault(scene, given) {
    const [node, word] = [scene.node(given.operand()), given.operand()];
    const kind = Object.values(Fault_Kind).find((each) => each === word.toUpperCase().replaceAll('-', '_'));
    if (!kind && word !== 'clear') throw new Error(`${word} is not a fault`);
    const disk = given.operands.shift();
    node.changeFaults(kind ? { $case: 'inject', value: { kind, disk } } : { $case: 'clear', value: {} });
  },
  /** `syslog APP PATTERN`: the lines of its AppMaster's log that match, since this was last shown. These words are Hadoop's. */
  syslog(scene, given) {
    const { log } = scene.application(given.operand());
    const pattern = new RegExp(given.operand(), 'i');
    const lines = log.splice(0).map(({ level, text }) => `${level} ${text.split(' : ')[0]}`);
    return lines.filter((line) => pattern.test(line));
  },
  /** `verdicts APP`: its events about nodes. */
  verdicts(scene, given) {
    const { events } = scene.cluster.history(scene.application(given.operand()).id);
    const startMs = events[0]?.timeMs ?? 0;
    return events
      .filter(({ kind }) => kind.startsWith('NODE_') || kind === 'LAST_ATTEMPT_HELD')
      .map(({ timeMs, kind, node, task }) => `${(timeMs - startMs) / 1000}s ${kind} ${node || `task=${task}`}`);
  },
  /** `listed APP`: how many nodes the ResourceManager keeps it off. */
  listed: (scene, given) => [`${scene.cluster.report(scene.application(given.operand()).id).blacklistedNodes.length}`],
  /** `blame`: the nodes that are blamed or set aside. */
  blame(scene) {
    const blamed = scene.cluster.call(({ nodes }) => [...nodes].filter(([, { blames }]) => blames.size > 0));
    const lines = blamed.map(
      ([name, { blames, aside }]) => `${name}: ${[...blames.keys()]}${aside ? ' set-aside' : ''}`,
    );
    return lines.length > 0 ? lines : ['none'];
  },
};
