// All that `import ... from 'heddle'` offers. The build ships this file as the package's declarations, so it imports
// nothing. The compiler holds the code to it, and so to the protocol's generated types.

/**
 * Starts a cluster of real processes on free ports, and resolves once every node has registered.
 * The cluster stops by itself if this process ends first, however it ends.
 */
export declare function startCluster(options?: ClusterOptions): Promise<LocalCluster>;

/** With no argument, finds the cluster as the `heddle` command does. Nothing is sent until the first call. */
export declare function connect(connection?: Connection): Client;

/** For a program that was submitted with `Client.submitAppMaster`. Until it registers, its application is ACCEPTED. */
export declare function registerAppMaster(): Promise<AppMaster>;

/** A failure that the caller can act on. */
export declare class HeddleError extends Error {
  private constructor();
  readonly reason: Reason;
}

/** Why something waits, was refused or went wrong. */
export interface Reason {
  /** Such as `NO_LABEL_ACCESS`. Match on this, never on the message. */
  code: string;
  message: string;
  /** The configuration key that governs it, or empty. */
  key: string;
  /** Whether the same call may succeed later. */
  retryable: boolean;
}

export interface ClusterOptions {
  /** A cluster folder. Without one, the cluster has two nodes and the queue `default`. */
  folder?: string;
  /** Without one, a temporary home is made, and `stop` deletes it. */
  home?: string;
  /** Configuration keys, as with -D. */
  settings?: Record<string, string>;
  /** As with `up --hadoop`. `environment` then has HADOOP_CONF_DIR, for Spark. */
  hadoop?: boolean;
}

export interface LocalCluster {
  readonly home: string;
  /** An admin's, for `connect`. */
  readonly connection: Connection;
  /** The dashboard and the REST API, as http://host:port. */
  readonly web: string;
  /** This process's variables, changed so that `heddle` commands reach this cluster. */
  readonly environment: Record<string, string | undefined>;
  stop(): Promise<void>;
}

export interface Connection {
  /** As HEDDLE_RM: host:port, or under TLS host:port#PIN. Several have commas between them. */
  address: string;
  token?: string | undefined;
}

export interface Client {
  /** Runs a command in containers, under Heddle's AppMaster, with its retries and its blacklist. */
  submitShell(job: ShellOptions): Promise<ApplicationReport>;
  /** Runs a command as the AppMaster. */
  submitAppMaster(application: SubmitOptions): Promise<ApplicationReport>;
  /** Resolves once the application and its containers have ended, well or not. Outlasts a ResourceManager's restart. */
  waitFor(applicationId: string, options?: { signal?: AbortSignal }): Promise<ApplicationReport>;
  kill(applicationId: string): Promise<ApplicationReport>;
  getApplication(applicationId: string): Promise<ApplicationReport>;
  /** Finished ones included. */
  listApplications(): Promise<ApplicationReport[]>;
  /** Finished ones and AppMasters included, oldest first. */
  listContainers(applicationId: string): Promise<ContainerReport[]>;
  listNodes(): Promise<NodeReport[]>;
  /** One of a container's log files, as it is now. The default is `stdout`. */
  readLog(containerId: string, file?: string): Promise<string>;
  close(): void;
}

export interface SubmitOptions {
  /** Shell text, run by bash. */
  command: string;
  /** Set exactly as given, so this is the safe way to pass paths and other text. */
  environment?: Record<string, string>;
  /** Of each container that runs `command`. Memory defaults to the scheduler's minimum, and what uses more is killed. */
  resource?: Partial<Resource>;
  /** Paths of files to send. Each container finds them in its work directory, by their base names. */
  files?: string[];
  name?: string;
  queue?: string;
  /** For every container that names none. The default is the queue's. */
  labelExpression?: string;
  /** Only an admin may name someone else. */
  user?: string;
  /** Job keys, as with -D. */
  settings?: Record<string, string>;
}

export interface ShellOptions extends SubmitOptions {
  /** The default is 1. Each has its number, from 0, in $HEDDLE_TASK_INDEX. */
  tasks?: number;
}

export interface Resource {
  memoryMb: number;
  vcores: number;
  /** Countable types, such as gpu. */
  named: Record<string, number>;
}

export interface ApplicationReport {
  id: string;
  name: string;
  user: string;
  /** The full path. */
  queue: string;
  state: 'NEW' | 'NEW_SAVING' | 'SUBMITTED' | 'ACCEPTED' | 'RUNNING' | 'FINISHED' | 'FAILED' | 'KILLED';
  finalStatus: 'UNDEFINED' | 'SUCCEEDED' | 'FAILED' | 'KILLED';
  diagnostics: string;
  /** From 0 to 1. While it runs, this is what its AppMaster last said. */
  progress: number;
  /** Why it, or some of its containers, wait. */
  reasons: Reason[];
  blacklistedNodes: string[];
}

export interface ContainerReport {
  id: string;
  node: string;
  /** Empty for the default partition. */
  partition: string;
  isAppMaster: boolean;
  /** Its $HEDDLE_TASK_INDEX, if it runs a task of Heddle's own AppMaster. A retry has the same. */
  taskIndex: number | undefined;
  state: 'NEW' | 'RUNNING' | 'COMPLETE';
  /** The command's exit code, or one of YARN's negative statuses. -1000 until it ends. */
  exitStatus: number;
  /** For a failed command, this ends with the tail of its stderr. */
  diagnostics: string;
}

export interface NodeReport {
  name: string;
  partition: string;
  state: 'NEW' | 'RUNNING' | 'UNHEALTHY' | 'DECOMMISSIONING' | 'DECOMMISSIONED' | 'LOST' | 'REBOOTED' | 'SHUTDOWN';
  resource: Resource;
  used: Resource;
}

/** It hides broken connections and restarts of the ResourceManager. If the attempt is ended, what is pending rejects. */
export interface AppMaster {
  /** Resolves once one container is granted. Rejects if the configuration rules it out. */
  allocate(request?: ContainerRequest): Promise<Container>;
  /** Keeps this application, and no other, off nodes. Additions apply first. */
  updateBlacklist(change: { add?: string[]; remove?: string[] }): void;
  /** From 0 to 1. */
  reportProgress(fraction: number): void;
  /** Ends the application and its containers. Resolves once that is durable. What else is pending never settles. */
  finish(status: 'SUCCEEDED' | 'FAILED', diagnostics?: string): Promise<void>;
}

export interface ContainerRequest {
  resource?: Partial<Resource>;
  /** The default is the application's, then the queue's. Empty is the default partition. */
  labelExpression?: string;
  /** Lower goes first. */
  priority?: number;
  /** For its work directory. Without `ensure`, the type is a preference. */
  localStorage?: { type: 'SSD' | 'DISK'; ensure?: boolean };
  /** Withdraws the request, if it is still open. */
  signal?: AbortSignal;
}

/** Room on a node. Either run something in it, once, or release it. */
export interface Container {
  readonly id: string;
  readonly node: string;
  readonly partition: string;
  /** Resolves once it has ended, however it did: by exiting, failing to start, being preempted or losing its node. */
  run(command: string, options?: { environment?: Record<string, string> }): Promise<ContainerReport>;
  /** Gives it up, and kills it if it runs. */
  release(): void;
}
