/** The diagnostics by which an AppMaster knows that a node, when asked, said that it had not started a container. */
export const NEVER_STARTED_DIAGNOSTICS = 'Container was taken back before it started';
