import type { Outbox } from '../outbox.ts';
import { AdaptiveBlacklist } from './adaptive.ts';
import { HadoopBlacklist } from './hadoop.ts';
import { type BlacklistPolicy, type BlacklistRules, note } from './policy.ts';

export function chooseBlacklist(rules: BlacklistRules, outbox: Outbox): BlacklistPolicy {
  note(outbox, `nodeBlacklistingEnabled:${rules.enabled}`);
  note(outbox, `maxTaskFailuresPerNode is ${rules.failuresPerNode}`);
  return rules.enabled && rules.policy === 'adaptive'
    ? new AdaptiveBlacklist(rules, outbox)
    : new HadoopBlacklist(rules, outbox);
}
