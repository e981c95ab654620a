// The counters that a MapReduce job's AppMaster keeps of its maps and reduces, named as in a TaskNote.

const GROUP = 'Job Counters \t';

const namesOf = (stage: 'map' | 'reduce') => ({
  failed: `${GROUP}Failed ${stage} tasks`,
  killed: `${GROUP}Killed ${stage} tasks`,
  launched: `${GROUP}Launched ${stage} tasks`,
  ms: `${GROUP}Total time spent by all ${stage} tasks (ms)`,
  vcoreMs: `${GROUP}Total vcore-milliseconds taken by all ${stage} tasks`,
  megabyteMs: `${GROUP}Total megabyte-milliseconds taken by all ${stage} tasks`,
});

/** Hadoop shows them in this order, each of the maps' before the same of the reduces'. */
export const JOB_COUNTERS = { m: namesOf('map'), r: namesOf('reduce') };
