/** The newest events of a job that the ResourceManager stores, and that an AppMaster keeps in order to send again. */
export const MOST_EVENTS = 10_000;
