/** The newest events of a job that the ResourceManager stores, and that an AppMaster keeps in order to send again. */
export const MOST_EVENTS = 10_000;

/** See LaunchSpec.takes_notes. A larger note is ignored. */
export const MOST_NOTE_BYTES = 32 * 1024;
