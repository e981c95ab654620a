export interface Address {
  host: string;
  port: number;
}

/** Reads `host:port` or `[v6]:port`. */
export function parseAddress(text: string): Address | undefined {
  const [, v6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text.trim()) ?? [];
  // An IPv6 address has at least two colons.
  if (v6 !== undefined && bracketed(v6) === v6) return undefined;
  const host = v6 ?? name;
  return host === undefined || Number(port) > 65535 ? undefined : { host, port: Number(port) };
}

/** A host as it stands before a port. */
export const bracketed = (host: string): string => (/^[^[]*:.*:/.test(host) ? `[${host}]` : host);

export const formatAddress = ({ host, port }: Address): string => `${bracketed(host)}:${port}`;

export const isLoopback = (host: string): boolean => /^(localhost|::1|(::ffff:)?127(\.\d+){3})$/i.test(host);
