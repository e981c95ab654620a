import type { Fault } from '../../lib/protocol/messages.ts';

/** As `heddle fault` takes it. */
export const faultName = (kind: Fault['kind']): string => kind.toLowerCase().replaceAll('_', '-');
