// Why a job, or the whole cluster, keeps off a node.
import { type Catalog, counted, listed } from './wording.ts';

const FAILURES_KEY = 'mapreduce.job.maxtaskfailures.per.tracker';
const THRESHOLD_KEY = 'yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent';

const seconds = (ms: number) => `${Math.round(ms / 100) / 10} s`;

export const blacklistReasons = {
  LISTED_BY_COUNT: (f: { node: string; failures: number; isIgnored: boolean }) => ({
    message: `${f.node} is blacklisted after ${counted(f.failures, 'failure')}${f.isIgnored ? ', but the list is being ignored, so it stays in use' : ''}.`,
    key: FAILURES_KEY,
  }),
  THRESHOLD_CROSSED: (f: {
    node: string;
    ignores: boolean;
    listed: number;
    nodeCount: number;
    percent: number;
    threshold: number;
  }) => ({
    message:
      `${f.node} is ${f.ignores ? 'set free' : 'blacklisted again'}: ${f.listed} of ${counted(f.nodeCount, 'node')} listed is ${f.percent}%, ` +
      `and from ${f.threshold}% up the whole list is ignored.`,
    key: THRESHOLD_KEY,
  }),
  LISTED_BY_TASKS: (f: { node: string; tasks: number; spanMs: number; isAgain: boolean }) => ({
    message: `${f.node} is blacklisted for ${seconds(f.spanMs)}: ${f.isAgain ? 'a task failed there on probation' : `${counted(f.tasks, 'task')} failed there`}.`,
    key: FAILURES_KEY,
  }),
  LISTING_EXPIRED: (f: { node: string }) => ({
    message: `${f.node} comes off the blacklist on probation, and gets one task at a time.`,
    key: 'heddle.blacklist.expiry-ms',
  }),
  NODE_CLEARED: (f: { node: string; why: string; wasListed: boolean }) => ({
    message: `${f.node} comes off ${f.wasListed ? 'the blacklist' : 'probation'}: ${f.why}.`,
  }),
  NODE_BLAMED: (f: { node: string; task: number; elsewhere: string }) => ({
    message: `${f.node} is blamed: task ${f.task} failed there, and then succeeded on ${f.elsewhere}.`,
  }),
  NODE_ON_TRIAL: (f: { node: string; nodes: string[] }) => ({
    message: `Every usable node is blacklisted (${listed(f.nodes)}), so one task at a time tries the least bad, ${f.node}.`,
  }),
  LAST_ATTEMPT_HELD: (f: { task: number; waitMs: number }) => ({
    message: `Task ${f.task} has one attempt left, so it waits up to ${seconds(f.waitMs)} for a node on which this job has succeeded.`,
    key: 'heddle.blacklist.last-attempt-wait-ms',
  }),
  ALL_NODES_LISTED: (f: { nodes: string[] }) => ({
    message: `Tasks failed on every node that this job can use, and all are blacklisted: ${listed(f.nodes, 50)}. Either the job is broken, or they all are.`,
  }),
  KEEPS_OFF_NODES: (f: { nodes: string[] }) => ({
    message: `It has blacklisted ${listed(f.nodes)}, so the room there is of no use to it.`,
    key: FAILURES_KEY,
    retryable: true,
  }),
  NODE_SET_ASIDE: (f: { node: string; applications: string[]; isProbing: boolean }) => ({
    message:
      `${f.node} is set aside: work of ${listed(f.applications)} failed there and succeeded elsewhere. ` +
      `${f.isProbing ? 'It is being probed with one task' : 'It will be probed with one task'}, and returns when one succeeds.`,
    key: 'heddle.blacklist.cluster.jobs',
    retryable: true,
  }),
  NODE_UNHEALTHY: (f: { node: string; report: string; drains: boolean }) => ({
    message: `${f.node} is unhealthy and gets no containers${f.drains ? ', though those that it has may finish' : ''}: ${f.report}`,
    retryable: true,
  }),
} satisfies Catalog;
