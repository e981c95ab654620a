// The protocol's messages as plain data. `X.create({...})` fills in the fields that are left out.
import type { MasterMessage, MasterNews } from './generated/heddle/v1/allocate.ts';
import type { NodeMessage, NodeOrder } from './generated/heddle/v1/heartbeat.ts';

export * from './generated/heddle/v1/allocate.ts';
export * from './generated/heddle/v1/applications.ts';
export { ApplicationReport_State as ApplicationState } from './generated/heddle/v1/applications.ts';
export * from './generated/heddle/v1/backup.ts';
export * from './generated/heddle/v1/callers.ts';
export * from './generated/heddle/v1/cluster.ts';
export * from './generated/heddle/v1/common.ts';
export { Node_State as NodeState } from './generated/heddle/v1/common.ts';
export * from './generated/heddle/v1/container.ts';
export { ContainerStatus_State as ContainerState } from './generated/heddle/v1/container.ts';
export * from './generated/heddle/v1/faults.ts';
export * from './generated/heddle/v1/files.ts';
export * from './generated/heddle/v1/heartbeat.ts';
export * from './generated/heddle/v1/job.ts';
export { JobOutcome_Status as FinalStatus } from './generated/heddle/v1/job.ts';
export * from './generated/heddle/v1/mapreduce.ts';
export * from './generated/heddle/v1/metrics.ts';
export * from './generated/heddle/v1/nodemanager.ts';
export * from './generated/heddle/v1/overview.ts';
export * from './generated/heddle/v1/store.ts';
export * from './generated/heddle/v1/stream.ts';
export * from './generated/heddle/v1/tokens.ts';

export type FromNode = NonNullable<NodeMessage['body']>;
export type ToNode = NonNullable<NodeOrder['body']>;
export type FromMaster = NonNullable<MasterMessage['body']>;
export type ToMaster = NonNullable<MasterNews['body']>;
