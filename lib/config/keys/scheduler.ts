// The scheduler's keys that belong to no one queue.
import type { QueueMapping } from '../../queues/queue-config.ts';
import { boolean, decimal, integer, key, list, oneOf, orMinusOne, text, type ValueType } from '../key.ts';

export const SCHEDULER = 'yarn.scheduler.capacity.';

const calculator: ValueType<'memory' | 'dominant'> = {
  expected: 'org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator or DominantResourceCalculator',
  parse(value) {
    const name = /^(?:org\.apache\.hadoop\.yarn\.util\.resource\.)?(\w+)ResourceCalculator$/.exec(value.trim())?.[1];
    if (name === 'Default') return 'memory';
    return name === 'Dominant' ? 'dominant' : undefined;
  },
};

function mappings(
  expected: string,
  parseOne: (fields: string[]) => QueueMapping | undefined,
): ValueType<QueueMapping[]> {
  return {
    expected,
    parse(value) {
      const entries = (list.parse(value) ?? []).map((entry) => entry.split(':').map((field) => field.trim()));
      const parsed = entries.map((fields) => (fields.includes('') ? undefined : parseOne(fields)));
      return parsed.every((mapping) => mapping !== undefined) ? parsed : undefined;
    },
  };
}

const userMappings = mappings('a list of u:USER:QUEUE and g:GROUP:QUEUE', ([prefix, source, target, extra]) =>
  (prefix === 'u' || prefix === 'g') && source && target && !extra
    ? { kind: prefix === 'u' ? 'user' : 'group', source, target }
    : undefined,
);

const applicationMappings = mappings('a list of APPLICATION:QUEUE', ([source, target, extra]) =>
  source && target && !extra ? { kind: 'application', source, target } : undefined,
);

export const masterFraction: ValueType<number> = {
  ...decimal(0),
  expected: 'a fraction such as 0.1, which means 10%',
};

export const schedulerKeys = {
  calculator: key(`${SCHEDULER}resource-calculator`, calculator, {
    fallback: 'DefaultResourceCalculator',
    about: 'Whether shares count memory alone, or the dominant resource.',
  }),
  legacyMode: key(`${SCHEDULER}legacy-queue-mode.enabled`, boolean, {
    fallback: 'true',
    about: '`false` lets siblings mix percentages, weights and amounts.',
  }),
  maximumApplications: key(`${SCHEDULER}maximum-applications`, integer(0), {
    fallback: '10000',
    about: 'The most applications that wait or run in the cluster.',
  }),
  queueMaximumApplications: key(`${SCHEDULER}global-queue-max-application`, integer(), {
    fallback: '-1',
    about: 'If above 0, the most applications in each queue that names no number.',
  }),
  masterFraction: key(`${SCHEDULER}maximum-am-resource-percent`, masterFraction, {
    fallback: '0.1',
    about: "The default for each queue's key of this name.",
  }),
  userLimitFactor: key(`${SCHEDULER}user-limit-factor`, orMinusOne(decimal(0)), {
    fallback: '1',
    about: "The default for each queue's key of this name.",
  }),
  minimumUserLimitPercent: key(`${SCHEDULER}minimum-user-limit-percent`, decimal(0), {
    fallback: '100',
    about: "The default for each queue's key of this name.",
  }),
  maxParallelApplications: key(`${SCHEDULER}max-parallel-apps`, integer(0), {
    about: "The default for each queue's key of this name.",
  }),
  userMaxParallelApplications: key(`${SCHEDULER}user.max-parallel-apps`, integer(0), {
    about: 'The most applications that one user runs at once. `user.NAME.max-parallel-apps` sets it for one user.',
  }),
  mappings: key(`${SCHEDULER}queue-mappings`, userMappings, {
    fallback: '',
    about: 'Sends users and groups to queues. The first match decides.',
  }),
  applicationMappings: key('yarn.scheduler.queue-placement-rules.app-name', applicationMappings, {
    fallback: '',
    about: 'Sends applications to queues by name, after the mappings above.',
  }),
  mappingsOverride: key(`${SCHEDULER}queue-mappings-override.enable`, boolean, {
    fallback: 'false',
    about: 'Mappings apply even to an application that names a queue.',
  }),
  mappingFormat: key(`${SCHEDULER}mapping-rule-format`, oneOf('legacy', 'json'), {
    fallback: 'legacy',
    about: 'Only `legacy` rules are applied; `json` draws a warning.',
  }),
  minimumMemoryMb: key('yarn.scheduler.minimum-allocation-mb', integer(1), {
    fallback: '1024',
    about: 'The smallest container, and the step by which sizes are rounded up.',
  }),
  minimumVcores: key('yarn.scheduler.minimum-allocation-vcores', integer(1), {
    fallback: '1',
    about: 'The same for vcores.',
  }),
  maximumMemoryMb: key('yarn.scheduler.maximum-allocation-mb', integer(1), {
    about: 'The largest container. The default is the largest node.',
  }),
  maximumVcores: key('yarn.scheduler.maximum-allocation-vcores', integer(1), { about: 'The same for vcores.' }),
  resourceTypes: key('yarn.resource-types', list, {
    fallback: '',
    about: 'Countable types that may be asked for before any node has them, beside gpu, vssd and vdisk.',
  }),
  maximumApplicationPriority: key('yarn.cluster.max-application-priority', integer(0), {
    fallback: '0',
    about: 'Higher priorities are cut to this.',
  }),
  masterLabelExpression: key('yarn.resourcemanager.node-labels.am.default-node-label-expression', text, {
    // Amazon EMR's name for it.
    oldNames: ['yarn.node-labels.am.default-node-label-expression'],
    about: 'Where AppMasters go unless they name a label.',
  }),
};
