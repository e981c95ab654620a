// Finds the daemons that are alive but do not answer, as when they are suspended or stuck on a disk.
import { setTimeout as pause } from 'node:timers/promises';
import { HealthDefinition } from '../../lib/protocol/generated/grpc/health/v1/health.ts';
import { explain, HeddleError, hasCode } from '../../lib/reasons/reasons.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { type DaemonRecord, RESOURCE_MANAGER } from './record.ts';

const PATIENCE_SECONDS = 4;
const RETRY_PAUSE_MS = 100;

/** No node could register with a frozen ResourceManager, so that is an error. The cluster can do without a node. */
export async function checkAnswers(daemons: readonly DaemonRecord[], warn: (message: string) => void): Promise<void> {
  const answers = await Promise.all(daemons.map(({ addresses }) => !addresses || answersAt(addresses.rpc)));
  for (const { name, process } of daemons.filter((_, at) => !answers[at])) {
    const reason = explain({ code: 'DAEMON_FROZEN', name, pid: process.pid, seconds: PATIENCE_SECONDS });
    if (name === RESOURCE_MANAGER) throw new HeddleError(reason);
    warn(reason.message);
  }
}

async function answersAt(address: string): Promise<boolean> {
  const channel = new RpcChannel('NodeManager', address);
  const health = channel.stub(HealthDefinition, undefined);
  const late = pause(PATIENCE_SECONDS * 1000, 'late' as const, { ref: false });
  const ask = () =>
    health.check({}).then(
      () => true,
      (error) => !hasCode(error, 'UNREACHABLE'),
    );
  try {
    for (; ; await pause(RETRY_PAUSE_MS)) {
      const answer = await Promise.race([late, ask()]);
      if (answer) return answer !== 'late';
    }
  } finally {
    channel.close();
  }
}
