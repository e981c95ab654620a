// What owners and admins do to running applications and nodes.
import type { Principal } from '../../lib/auth/tokens.ts';
import { formatAttemptId } from '../../lib/ids.ts';
import { type ContainerSignal, type NodeAttributesRequest, Submission } from '../../lib/protocol/messages.ts';
import { formatResource, NOTHING } from '../../lib/resources.ts';
import { changeApplication } from '../../services/resourcemanager/core/applications/changes.ts';
import { findApplication } from '../../services/resourcemanager/core/applications/find.ts';
import { issueId } from '../../services/resourcemanager/core/applications/ids.ts';
import { failAttemptFor, signalContainer } from '../../services/resourcemanager/core/applications/interventions.ts';
import { submit } from '../../services/resourcemanager/core/applications/submit.ts';
import { changeAttributes, listAttributes } from '../../services/resourcemanager/core/nodes/attributes.ts';
import { resizeNode } from '../../services/resourcemanager/core/nodes/resizing.ts';
import { ScriptedMaster } from '../scripted-master.ts';
import { resourceOf } from './actions.ts';
import { type Arguments, amountOf } from './arguments.ts';
import type { Commands } from './scene.ts';

const callerOf = (given: Arguments): Principal => ({ user: given.text('user') ?? 'u0', groups: [], role: 'user' });

export const interventions: Commands = {
  /** `new-id APP user=`: prints the largest container. */
  'new-id'(scene, given) {
    const { applicationId: id, maximumCapability } = scene.cluster.call((state) => issueId(state, callerOf(given)));
    const master = new ScriptedMaster();
    scene.applications.set(given.operand(), { id, master, starts: new Map(), log: [] });
    scene.cluster.install(id, { master });
    return [formatResource(maximumCapability ?? NOTHING)];
  },
  /** `submit-as APP|ID user= queue=`: prints which application that is, and how many there are. */
  'submit-as'(scene, given) {
    const name = given.operand();
    const submission = Submission.create({
      applicationId: scene.applications.get(name)?.id ?? name,
      queue: given.text('queue'),
      masterSpec: { command: 'scripted' },
    });
    return scene.cluster.call((state) => [
      `${submit(state, callerOf(given), submission).record.id} of ${state.applications.size}`,
    ]);
  },
  /** `lifetime APP 30s`, from now: prints what is left. */
  lifetime(scene, given) {
    const { id: applicationId } = scene.application(given.operand());
    return scene.cluster.call((state) => {
      const application = findApplication(state, applicationId);
      changeApplication(state, application, { applicationId, expiresMs: state.now() + amountOf(given.operand()) });
      return [`${(application.record.expiresMs - state.now()) / 1000}s`];
    });
  },
  /** `fail APP ATTEMPT user=` */
  fail(scene, given) {
    const attempt = { applicationId: scene.application(given.operand()).id, attempt: Number(given.operand()) };
    scene.cluster.call((state) => failAttemptFor(state, callerOf(given), formatAttemptId(attempt)));
  },
  /** `signal APP COMMAND user=`: its newest container. */
  signal(scene, given) {
    const { id } = scene.application(given.operand());
    const command = given.operand() as ContainerSignal['command'];
    scene.cluster.call((state) => {
      const containerId = [...findApplication(state, id).live].at(-1)?.report.id ?? '';
      signalContainer(state, callerOf(given), { containerId, command });
    });
  },
  /** `resize NODE memory= vcores= gpu= timeout=`, or `resize NODE back`: prints its size. */
  resize(scene, given) {
    const node = given.operand();
    const resource = given.operands.pop() === 'back' ? undefined : resourceOf(given, 8192, 8);
    const request = { node, resource, overcommitTimeoutMs: given.number('timeout', -1) };
    return [formatResource(scene.cluster.call((state) => resizeNode(state, request)).description.resource ?? NOTHING)];
  },
  /** `attributes ADD|REPLACE|REMOVE NODE NAME=VALUE…`: prints all of the node's. */
  attributes(scene, given) {
    const [operation, node] = [given.operand() as NodeAttributesRequest['operation'], given.operand()];
    const attributes = Object.entries(given.rest()).map(([name, value]) => ({ node, name, value }));
    return scene.cluster.call((state) => {
      changeAttributes(state, { operation, attributes, failOnUnknownNodes: false });
      const own = listAttributes(state).filter((attribute) => attribute.node === node);
      return [own.map(({ name, value }) => `${name}=${value}`).join(' ')];
    });
  },
};
