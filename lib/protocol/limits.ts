/** The newest events of a job that the ResourceManager stores, and that an AppMaster keeps in order to send again. */
export const MOST_EVENTS = 10_000;

/** See LaunchSpec.takes_notes. A larger note is ignored. */
export const MOST_NOTE_BYTES = 32 * 1024;

// The rest are the fixed limits of docs/reference/limits.md. Those that an admin can change are configuration keys.
const KIB = 1024;
const MIB = 1024 * KIB;

/** Of any answer, and of what a node or an AppMaster sends. */
export const MOST_MESSAGE_BYTES = 64 * MIB;
/** Of a gRPC request from anyone else who has a token. */
export const MOST_REQUEST_BYTES = 8 * MIB;
/** Of a request for health or reflection, which need no token. */
export const MOST_OPEN_REQUEST_BYTES = 4 * KIB;
/** Of a Hadoop frame that is read before its sender is admitted. The largest token fits. */
export const MOST_UNADMITTED_FRAME_BYTES = 16 * KIB;
/** Calls that one Hadoop connection may have unanswered, or whose answers it has not taken. Further ones wait unread. */
export const MOST_HADOOP_CALLS = 16;
export const MOST_BODY_BYTES = MIB;
/** It must fit in a frame with others, and in a process's environment. */
export const MOST_SUBMISSION_BYTES = 256 * KIB;
/** What one caller's unfinished requests may hold of a daemon's memory. Further ones wait unread. */
export const MOST_ARRIVING_BYTES = 64 * MIB;
/** Health and reflection calls open on one connection. */
export const MOST_OPEN_CALLS = 16;
/** An AppMaster needs one Allocate stream. The others are for broken ones that have not been noticed yet. */
export const MOST_MASTER_STREAMS = 4;

export const MOST_TASKS = 100_000;
/** Containers in one ask. */
export const MOST_ASKED = 1_000_000;
export const MOST_BLACKLISTED = 100_000;
export const MOST_QUEUE_DEPTH = 32;
export const MOST_EXPRESSION_CHARACTERS = 2000;
export const MOST_EXPRESSION_DEPTH = 32;

export const MOST_TEXT_FILE_MB = 16;
export const MOST_WORKLOAD_FILE_MB = 256;
export const MOST_CONFIGURATION_FILES = 200;
/** Of XML elements, and of lists and maps in YAML and JSON. */
export const MOST_NESTING = 64;
