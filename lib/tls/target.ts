// An address together with what its server must prove: `host:port` is plain, and `host:port#PIN` is TLS.
import { formatAddress, parseAddress } from '../address.ts';

/** In place of a pin: any certificate for the host that a trusted authority signed. */
export const ANY_SIGNED = 'ca';

/** A pin, several with + between them, or `ca`. */
export const isPin = (text: string): boolean => text === ANY_SIGNED || /^[\w-]{43}(\+[\w-]{43})*$/.test(text);

export const withPin = (address: string, pin: string | undefined): string => (pin ? `${address}#${pin}` : address);

export function splitTarget(target: string): { address: string; pin: string } {
  const mark = target.indexOf('#');
  return mark < 0 ? { address: target, pin: '' } : { address: target.slice(0, mark), pin: target.slice(mark + 1) };
}

/** Of one target, or of a list. */
export const withoutPins = (targets: string): string => targets.replace(/#[^,]*/g, '');

/** Tidies a list with commas between its targets. Undefined if one is malformed. */
export function parseTargets(text: string): string | undefined {
  const targets = text.split(',').map((entry) => {
    const { address, pin } = splitTarget(entry.trim());
    const parsed = parseAddress(address);
    // A pin that was lost in pasting must not turn TLS off.
    return parsed && (!entry.includes('#') || isPin(pin)) ? withPin(formatAddress(parsed), pin) : undefined;
  });
  return targets.includes(undefined) ? undefined : targets.join();
}

/** Where a daemon serves HTTP. It has a pin if it serves TLS. */
export const siteOf = ({ httpAddress, pin }: { httpAddress: string; pin?: string | undefined }): string =>
  `${pin ? 'https' : 'http'}://${httpAddress}`;
