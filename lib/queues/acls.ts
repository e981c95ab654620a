// Who may use a queue. A grant on the queue or on any ancestor is enough.
import { type Acl, admits, appoints } from '../auth/acl.ts';
import type { Principal } from '../auth/tokens.ts';
import type { Key } from '../config/key.ts';
import { accessKeys } from '../config/keys/access.ts';
import { ofQueue, queueKeys } from '../config/keys/queue.ts';
import type { Reader } from '../config/reader.ts';
import { allQueues } from './placement.ts';
import type { QueueConfig, SchedulerConfig } from './queue-config.ts';

/** From root down, as far as the path still exists: a finished application may outlive its queue. */
function lineage(queue: QueueConfig, path: string): QueueConfig[] {
  const next = queue.children.find((child) => `${path}.`.startsWith(`${child.path}.`));
  return next ? [queue, ...lineage(next, path)] : [queue];
}

export const administersQueue = ({ root }: SchedulerConfig, path: string, caller: Principal): boolean =>
  lineage(root, path).some(({ administrators }) => appoints(administrators, caller));

export const maySubmitTo = ({ root, checksSubmitters }: SchedulerConfig, path: string, caller: Principal): boolean =>
  !checksSubmitters ||
  lineage(root, path).some(
    ({ submitters, administrators }) => admits(submitters, caller) || admits(administrators, caller),
  );

export function warnOfAclMistakes(reader: Reader, config: SchedulerConfig): void {
  warnOfList(reader, accessKeys.admins, true);
  for (const { path, submitters } of allQueues(config)) {
    const submitKey = ofQueue(queueKeys.submitters, path);
    warnOfList(reader, submitKey, false);
    warnOfList(reader, ofQueue(queueKeys.administrators, path), true);
    if (submitters.everyone || !reader.configuration.has(submitKey)) continue;
    const opener = config.checksSubmitters ? openerOf(lineage(config.root, path)) : accessKeys.checksSubmitters.name;
    if (opener) reader.report('warning', { code: 'ACL_WITHOUT_EFFECT', key: submitKey.name, opener });
  }
}

/** The key that lets everyone submit to the last of these queues. */
function openerOf(queues: readonly QueueConfig[]): string | undefined {
  for (const queue of queues)
    for (const list of ['submitters', 'administrators'] as const)
      if (queue[list].everyone) return ofQueue(queueKeys[list], queue.path).name;
  return undefined;
}

function warnOfList(reader: Reader, source: Key<Acl | undefined>, administers: boolean): void {
  const [list, key] = [reader.get(source), source.name];
  if (!list || reader.isBad(key)) return;
  if (list.everyone && administers) reader.report('warning', { code: 'EVERYONE_ADMINISTERS', key });
  // A comma or a line break before the first space shows that the author did not mean it to end the users.
  if (list.groups.length > 0 && /^[^ ]*[,\n] /.test(reader.configuration.text(key) ?? ''))
    reader.report('warning', { code: 'USERS_READ_AS_GROUPS', key, groups: [...list.groups] });
  const name = [...list.users, ...list.groups].find((each) => /[\s*%]/.test(each));
  if (name !== undefined) reader.report('warning', { code: 'ACL_NAME_IS_LITERAL', key, name });
}
