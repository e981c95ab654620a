import { setTimeout } from 'node:timers/promises';
import { shellSubmission } from '../../client/shell-job.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { EtcdServer } from '../ha/etcd-server.ts';
import { HaCluster } from '../ha/ha-cluster.ts';
import { type Benchmark, median, verdict } from '../measure.ts';
import { withScratch } from '../scratch.ts';

const ROUNDS = 5;
const AIM_SECONDS = 10;
const FAULTS = { killed: 'SIGKILL', paused: 'SIGSTOP', stopped: 'SIGTERM' } as const;

/** From the signal until a job that was submitted after it has run a task to its end. */
async function secondsToFailOver(cluster: HaCluster, signal: NodeJS.Signals): Promise<number> {
  const [{ daemon }] = await cluster.start();
  // So that the fault falls at any point between two renewals of the lease.
  await setTimeout(Math.random() * 1000);
  const startMs = performance.now();
  if (signal === 'SIGSTOP') daemon.signal(signal);
  else await daemon.stop(signal);
  const { id } = await cluster.client.submit(shellSubmission({ command: 'true', taskCount: 1 }, new Configuration()));
  const { finalStatus, diagnostics } = await cluster.client.waitFor(id);
  if (finalStatus !== 'SUCCEEDED') throw new Error(diagnostics);
  daemon.signal('SIGCONT');
  return (performance.now() - startMs) / 1000;
}

export const benchmark: Benchmark = {
  about: 'from a fault of the active ResourceManager to the end of a new one-task job (needs etcd on PATH)',
  run: () =>
    withScratch(async (scratch) => {
      const etcd = await EtcdServer.start();
      scratch.atEnd(() => etcd.stop());
      const cluster = await HaCluster.plan(scratch.folder('ha'), { 'heddle.etcd.endpoints': etcd.endpoints.join() });
      scratch.atEnd(() => cluster.stop());
      const lines = [];
      for (const [name, signal] of Object.entries(FAULTS)) {
        const times: number[] = [];
        while (times.length < ROUNDS) times.push(await secondsToFailOver(cluster, signal));
        const [typical, least, most] = [median(times), Math.min(...times), Math.max(...times)].map((s) => s.toFixed(1));
        const isMet = Math.max(...times) < AIM_SECONDS;
        lines.push(
          `${name}: ${typical} s (${least} to ${most}); the aim of under ${AIM_SECONDS} s is ${verdict(isMet)}`,
        );
      }
      // While etcd is up, so that the leader can hand over.
      await cluster.stop();
      return lines;
    }),
};
