import type { Key } from '../key.ts';
import { accessKeys } from './access.ts';
import { clientKeys } from './client.ts';
import { clusterKeys } from './cluster.ts';
import { fileKeys } from './files.ts';
import { haKeys } from './ha.ts';
import { hadoopKeys } from './hadoop.ts';
import { isolationKeys } from './isolation.ts';
import { jobKeys } from './job.ts';
import { jobClientKeys } from './job-client.ts';
import { limitKeys } from './limits.ts';
import { nodeManagerKeys } from './nodemanager.ts';
import { preemptionKeys } from './preemption.ts';
import { resourceManagerKeys } from './resourcemanager.ts';
import { schedulerKeys } from './scheduler.ts';
import { shuffleKeys } from './shuffle.ts';
import { mapKeys, mapReduceMasterKeys, reduceKeys } from './stages.ts';
import { storeKeys } from './store.ts';
import { taskKeys } from './task.ts';
import { tlsKeys } from './tls.ts';

const groups: Record<string, Key<unknown>>[] = [
  accessKeys,
  clientKeys,
  clusterKeys,
  fileKeys,
  haKeys,
  hadoopKeys,
  isolationKeys,
  jobKeys,
  limitKeys,
  jobClientKeys,
  mapKeys,
  reduceKeys,
  mapReduceMasterKeys,
  preemptionKeys,
  resourceManagerKeys,
  schedulerKeys,
  shuffleKeys,
  storeKeys,
  taskKeys,
  tlsKeys,
  nodeManagerKeys,
];

export const ALL_KEYS: readonly Key<unknown>[] = groups.flatMap((group) => Object.values(group));

const byName = new Map(ALL_KEYS.flatMap((key) => [key.name, ...key.oldNames].map((name) => [name, key] as const)));

/** The key that has this name, or once had it. */
export const declaredKey = (name: string): Key<unknown> | undefined => byName.get(name);

export const currentName = (name: string): string => declaredKey(name)?.name ?? name;
