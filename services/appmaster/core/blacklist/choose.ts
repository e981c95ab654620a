import type { Configuration } from '../../../../lib/config/configuration.ts';
import type { TaskType } from '../../../../lib/ids.ts';
import type { Outbox } from '../outbox.ts';
import { AdaptiveBlacklist } from './adaptive.ts';
import { HadoopBlacklist } from './hadoop.ts';
import { Listings } from './listings.ts';
import { type BlacklistPolicy, blacklistRulesOf, note } from './policy.ts';

/** Gives each of a job's stages its policy. They share one list, since the ResourceManager keeps one for the job. */
export function chooseBlacklist(
  applicationId: string,
  configuration: Configuration,
  outbox: Outbox,
): (type: TaskType, taskAttempts: number) => BlacklistPolicy {
  const rules = blacklistRulesOf(applicationId, configuration);
  note(outbox, `nodeBlacklistingEnabled:${rules.enabled}`);
  note(outbox, `maxTaskFailuresPerNode is ${rules.failuresPerNode}`);
  if (rules.enabled && rules.policy === 'adaptive') {
    const listings = new Listings(rules, outbox);
    return (type, taskAttempts) => new AdaptiveBlacklist({ ...rules, type, taskAttempts }, listings, outbox);
  }
  const policy = new HadoopBlacklist(rules, outbox);
  return () => policy;
}
