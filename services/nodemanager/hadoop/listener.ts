import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Keyring } from '../../../lib/auth/keyring.ts';
import { HadoopServer } from '../../../lib/hadoop/server.ts';
import type { Log } from '../../../lib/log.ts';
import type { Endpoint } from '../../../lib/rpc/listen.ts';
import type { Operations } from '../../../lib/rpc/operations.ts';
import { containerProtocol } from './containers.ts';

export interface ListenerOptions {
  operations: Operations;
  keys: () => Keyring;
  stateDirectory: string;
  log: Log;
}

/** Hadoop's clients know a node by its port too. So where any port will do, it tries the one that it had before. */
export async function listenForHadoop(endpoint: Endpoint, { stateDirectory, ...options }: ListenerOptions) {
  const server = new HadoopServer({ ...options, protocols: [containerProtocol(options.operations)] });
  const portFile = join(stateDirectory, 'hadoop-port');
  const { address } = endpoint;
  const earlier = address.port === 0 ? await portIn(portFile) : undefined;
  const port = await server.listen(
    earlier ? { ...endpoint, address: { ...address, port: earlier }, orAnyPort: true } : endpoint,
  );
  // A full disk costs only the next start its port.
  if (address.port === 0 && port !== earlier) await writeFile(portFile, `${port}\n`).catch(() => {});
  return { port, close: () => server.close() };
}

async function portIn(file: string): Promise<number | undefined> {
  const port = Number(await readFile(file, 'utf8').catch(() => ''));
  return Number.isInteger(port) && port >= 1024 && port <= 65_535 ? port : undefined;
}
