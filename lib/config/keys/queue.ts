// The keys of one queue. Each name follows `yarn.scheduler.capacity.PATH.`.

import { amountList, capacity, maximumCapacity } from '../../queues/capacity.ts';
import { boolean, decimal, integer, type Key, key, list, oneOf, orMinusOne, text } from '../key.ts';
import { acl } from './access.ts';
import { masterFraction, SCHEDULER } from './scheduler.ts';

/** These may also follow `accessible-node-labels.LABEL.`, and then hold for that label. */
export const partitionKeys = {
  capacity: key('capacity', capacity, {
    fallback: '0',
    about: 'The guarantee: a percentage of the parent, a weight such as `2w`, or `[memory=10240,vcores=12]`.',
  }),
  maximumCapacity: key('maximum-capacity', maximumCapacity, {
    fallback: '100',
    about: "The ceiling: a percentage of the parent's, or an amount.",
  }),
  masterFraction: key('maximum-am-resource-percent', masterFraction, {
    about: "The fraction that AppMasters may hold, on a leaf. The default is the scheduler's.",
  }),
};

/** These mean nothing on a parent: its children do not inherit them. */
export const leafKeys = {
  userLimitFactor: key('user-limit-factor', orMinusOne(decimal(0)), {
    about: "One user's cap, as a multiple of the guarantee; -1 for the ceiling. The default is the scheduler's.",
  }),
  minimumUserLimitPercent: key('minimum-user-limit-percent', decimal(0), {
    about: "The least that one user's share falls to when users compete. The default is the scheduler's.",
  }),
  maximumApplications: key('maximum-applications', integer(), {
    fallback: '-1',
    about: 'The most applications that wait or run. The default follows from the capacity.',
  }),
  sizeBasedWeight: key('ordering-policy.fair.enable-size-based-weight', boolean, {
    fallback: 'false',
    about: 'Fair ordering favours applications that ask for more.',
  }),
  defaultApplicationPriority: key('default-application-priority', integer(), {
    fallback: '0',
    about: 'The priority of applications that name none.',
  }),
};

export const queueKeys = {
  children: key('queues', list, { fallback: '', about: 'Its children. A queue with none is a leaf.' }),
  state: key('state', oneOf('RUNNING', 'STOPPED'), { about: 'A stopped queue takes no new applications.' }),
  submitters: key('acl_submit_applications', acl, {
    about: 'Who may submit to it and to the queues below it. The default is `*` on root, and nobody elsewhere.',
  }),
  administrators: key('acl_administer_queue', acl, {
    fallback: ' ',
    about: 'Who may also view, change and kill every application in it or below it.',
  }),
  accessibleLabels: key('accessible-node-labels', list, {
    about: "The labels that it may use: a list, `*`, or one space for none. The default is the parent's.",
  }),
  defaultLabelExpression: key('default-node-label-expression', text, {
    about: 'The label expression of requests that name none.',
  }),
  allowsZeroSum: key('allow-zero-capacity-sum', boolean, {
    fallback: 'false',
    about: "Its own capacity, or the sum of its children's, may be 0 while the other is not.",
  }),
  maxParallelApplications: key('max-parallel-apps', integer(0), {
    about: "The most applications that run at once. The default is the scheduler's.",
  }),
  maximumAllocation: key('maximum-allocation', amountList, {
    about: 'The largest container, such as `memory-mb=4096,vcores=2`. It replaces the next two keys.',
  }),
  maximumMemoryMb: key('maximum-allocation-mb', orMinusOne(integer(1)), {
    fallback: '-1',
    about: "The largest container. The default is the parent's.",
  }),
  maximumVcores: key('maximum-allocation-vcores', orMinusOne(integer(1)), {
    fallback: '-1',
    about: 'The same for vcores.',
  }),
  ordering: key('ordering-policy', text, {
    about: '`fifo` or `fair` on a leaf; `utilization` or `priority-utilization` on a parent.',
  }),
  priority: key('priority', integer(), { fallback: '0', about: 'Under `priority-utilization`, higher goes first.' }),
  maximumLifetimeSeconds: key('maximum-application-lifetime', integer(), {
    fallback: '-1',
    about: "How many seconds an application may last; 0 for no limit, -1 for the parent's.",
  }),
  defaultLifetimeSeconds: key('default-application-lifetime', integer(), {
    fallback: '-1',
    about: 'The lifetime of applications that name none.',
  }),
  preemptionDisabled: key('disable_preemption', boolean, { about: 'Its containers are never preempted.' }),
};

/** `key` as it is named for one queue, and for one label if that is not "". */
export function ofQueue<T>(key: Key<T>, path: string, label = ''): Key<T> {
  return { ...key, name: `${SCHEDULER}${path}.${label && `accessible-node-labels.${label}.`}${key.name}` };
}
