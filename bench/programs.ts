import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { EXECUTABLE } from '../client/start-cluster.ts';

/** Resolves to its stdout, and rejects if it fails. */
export async function node(args: readonly string[], environment = process.env): Promise<string> {
  return (await promisify(execFile)(process.execPath, args, { env: environment })).stdout;
}

export const heddle = (args: readonly string[], environment: NodeJS.ProcessEnv): Promise<string> =>
  node([EXECUTABLE, ...args], environment);
