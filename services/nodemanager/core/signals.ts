import type { ContainerSignal } from '../../../lib/protocol/messages.ts';

export const SIGNALS = {
  OUTPUT_THREAD_DUMP: 'SIGQUIT',
  GRACEFUL_SHUTDOWN: 'SIGTERM',
  FORCEFUL_SHUTDOWN: 'SIGKILL',
} as const satisfies Record<ContainerSignal['command'], string>;

export type Signal = (typeof SIGNALS)[ContainerSignal['command']];

/** Of a process that the signal ends, as a shell gives it. */
export const EXIT_CODE_OF: Record<Signal, number> = { SIGQUIT: 131, SIGTERM: 143, SIGKILL: 137 };
