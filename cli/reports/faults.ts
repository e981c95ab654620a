import type { Fault } from '../../lib/protocol/messages.ts';
import { printable } from '../../lib/reasons/wording.ts';

/** As `heddle fault` takes it. */
export const faultName = (kind: Fault['kind']): string => kind.toLowerCase().replaceAll('_', '-');

export const faultWords = ({ kind, disk = '' }: Fault): string => `${faultName(kind)} ${printable(disk)}`.trimEnd();
