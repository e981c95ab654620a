// What an owner or an admin does to a running application or node, and why it may be refused.
import { type Catalog, listed, printable, quoted, suggestion } from './wording.ts';

export const interventionReasons = {
  ID_NOT_ISSUED: (f: { applicationId: string }) => ({
    message: `${f.applicationId} is not an unused id that this cluster issued. Ask for one with new-application, and submit with that.`,
  }),
  EXPIRY_PASSED: (f: { applicationId: string; agoMs: number }) => ({
    message: `That expiry time for ${f.applicationId} passed ${f.agoMs / 1000} s ago. Give a later one, or kill the application.`,
  }),
  UNKNOWN_ATTEMPT: (f: { attemptId: string }) => ({
    message: `Application Attempt with id '${f.attemptId}' doesn't exist in RM. \`heddle applicationattempt -list APP\` shows those that do.`,
  }),
  ATTEMPT_FAILED_BY_USER: (f: { user: string }) => ({
    message: `Attempt failed by user ${f.user}.`,
  }),
  MASTER_UNREGISTERED: (f: { node: string; masterExpiryMs: number }) => ({
    message: `Its AppMaster runs on ${f.node} and has not registered. The attempt fails if it exits first, or after ${f.masterExpiryMs / 1000} s.`,
    key: 'yarn.am.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  MASTER_NOT_POLLING: (f: { node: string; masterExpiryMs: number }) => ({
    message: `Its AppMaster on ${f.node} has stopped calling allocate; its log may say why. The attempt fails after ${f.masterExpiryMs / 1000} s of silence.`,
    key: 'yarn.am.liveness-monitor.expiry-interval-ms',
    retryable: true,
  }),
  MASTER_NOT_REGISTERED: (f: { attemptId: string }) => ({
    message: `The AppMaster of ${f.attemptId} has not registered since this ResourceManager started. Register, then call again.`,
  }),
  MASTER_REGISTERED_TWICE: (f: { attemptId: string }) => ({
    message: `Application Master is already registered : ${f.attemptId}. An attempt has one AppMaster, which registers once.`,
  }),
  BAD_RESPONSE_ID: (f: { attemptId: string; given: number; expected: number }) => ({
    message: `${f.attemptId} called allocate with response id ${f.given}, but the last reply had ${f.expected}. Send each reply's id with the next call.`,
  }),
  MASTER_LEFT_UNFINISHED: (f: { hasRegistered: boolean }) => ({
    message: `The AppMaster exited with 0 but never ${f.hasRegistered ? 'said how its job ended' : 'registered with the ResourceManager'}, which fails its attempt. To run a plain command, use \`heddle shell\`.`,
  }),
  CONTAINER_NOT_RUNNING: (f: { containerId: string; mayStart: boolean }) => ({
    message: `${f.containerId} ${f.mayStart ? 'has not started yet' : 'is not running'}, so it takes no signal. \`heddle container -list APP\` shows those that run.`,
    retryable: f.mayStart,
  }),
  SIGNAL_OUT_OF_REACH: (f: { containerId: string; node: string }) => ({
    message: `${f.containerId} is on ${f.node}, which is not connected, so no signal was sent. Try again once it is back.`,
    retryable: true,
  }),
  SIGNALLED_BEFORE_START: (f: { signal: string }) => ({
    message: `Container got ${f.signal} before its command began.`,
  }),
  NODE_RESIZED: (f: { node: string; size: string; declared: string }) => ({
    message: `An admin has set ${f.node} to ${f.size}; it offers ${f.declared}. \`heddle rmadmin -resetNodeResource ${f.node}\` undoes that.`,
  }),
  NODE_OVERCOMMITTED: (f: { node: string; usedMb: number; totalMb: number }) => ({
    message: `Containers on ${f.node} hold ${f.usedMb} MB of its ${f.totalMb} MB. They run on, and it gets no more until they fit. To preempt them, add a timeout in milliseconds.`,
  }),
  GROUPS_UNKNOWN: (f: { user: string; caller: string }) => ({
    message: `Heddle has no mapping of users to groups: each token carries its own. Yours is for ${f.caller}; run this with the token of ${quoted(f.user)} in HEDDLE_TOKEN.`,
  }),
  EVICTED_BY_RESIZE: (f: { node: string }) => ({
    message: `Container preempted because an admin made ${f.node} smaller.`,
  }),
  MORE_GPUS_THAN_NODE: (f: { node: string; gpus: number }) => ({
    message: `${f.node} has ${f.gpus} GPUs to hand out. To give it more, set yarn.nodemanager.resource-type.gpu there and restart it.`,
    key: 'yarn.nodemanager.resource-type.gpu',
  }),
  BAD_ATTRIBUTE: (f: { name: string; value: string; mostCharacters: number }) => ({
    message: `${quoted(f.value ? `${f.name}=${f.value}` : f.name)} cannot be an attribute. A name has letters, digits and _ . -, a value may also have + : / @, and each has at most ${f.mostCharacters} characters.`,
  }),
  ATTRIBUTE_OF_NODE: (f: { name: string }) => ({
    message: `An admin's attributes have the prefix rm.yarn.io, or none, so ${f.name} cannot be changed here. A node's own are in its heddle.nodemanager.attributes.`,
    key: 'heddle.nodemanager.attributes',
  }),
  ATTRIBUTE_NOT_SET: (f: { node: string; name: string; known: string[] }) => ({
    message: `${f.node} has no attribute ${f.name}.${suggestion(f.name, f.known)} Those that admins have set there are: ${listed(f.known)}.`,
  }),
  ATTRIBUTES_AWAIT_NODE: (f: { node: string; known: string[] }) => ({
    message: `No node is called ${quoted(f.node)}, so its attributes apply when one registers.${suggestion(f.node, f.known)}`,
  }),
  ATTRIBUTE_SHADOWS: (f: { node: string; name: string; own: string }) => ({
    message: `${f.node} has its own ${f.name}=${printable(f.own)}. In expressions, ${f.name} now means yours, and nm.yarn.io/${f.name} the node's.`,
  }),
} satisfies Catalog;
