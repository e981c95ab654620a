import { boolean, decimal, integer, key } from '../key.ts';

const PREFIX = 'yarn.resourcemanager.monitor.capacity.preemption.';

export const preemptionKeys = {
  enabled: key('yarn.resourcemanager.scheduler.monitor.enable', boolean, {
    fallback: 'false',
    about: 'Take containers back for queues that are below their guarantee, and from borrowers.',
  }),
  intervalMs: key(`${PREFIX}monitoring_interval`, integer(10), {
    fallback: '3000',
    about: 'The milliseconds between rounds of preemption.',
  }),
  warningMs: key(`${PREFIX}max_wait_before_kill`, integer(0), {
    fallback: '15000',
    about: 'The milliseconds from the warning to the kill.',
  }),
  observeOnly: key(`${PREFIX}observe_only`, boolean, {
    fallback: 'false',
    about: 'Log what would be preempted, and do nothing.',
  }),
  roundBudget: key(`${PREFIX}total_preemption_per_round`, decimal(0, 1), {
    fallback: '0.1',
    about: 'Under `heddle.compat=hadoop`, the fraction of the cluster that one round may take.',
  }),
  deadZone: key(`${PREFIX}max_ignored_over_capacity`, decimal(0), {
    fallback: '0.1',
    about: 'Under `heddle.compat=hadoop`, a queue that is at most this fraction over its guarantee is left alone.',
  }),
  damping: key(`${PREFIX}natural_termination_factor`, decimal(0, 1), {
    fallback: '0.2',
    about: "Under `heddle.compat=hadoop`, the fraction of a queue's excess that one round takes.",
  }),
};
