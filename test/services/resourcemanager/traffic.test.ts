// What the ResourceManager's speed rests on: few frames, writes and commits for each container.
import { expect, test, vi } from 'vitest';
import { shellSubmission } from '../../../client/shell-job.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { resource } from '../../../lib/resources.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';

function countedCluster(nodes) {
  const cluster = new SimulatedCluster(Configuration.of({}), { audits: false });
  const { runtime } = cluster.resourceManager;
  const frames = { fromNodes: 0, toNodes: 0, fromMasters: 0, toMasters: 0 };
  const count = (method, from, to) => {
    const accept = runtime[method].bind(runtime);
    runtime[method] = (wire, principal) => {
      const write = (frame) => ++frames[to] && wire.write(frame);
      const listener = accept({ write, close: (reason) => wire.close(reason) }, principal);
      return { ...listener, frame: (frame) => ++frames[from] && listener.frame(frame) };
    };
  };
  count('acceptNode', 'fromNodes', 'toNodes');
  count('acceptMaster', 'fromMasters', 'toMasters');
  for (let index = 0; index < nodes; index++) cluster.addNode({ name: `n${index}`, resource: resource(1024, 1) });
  cluster.clock.advance(100);
  const commit = vi.spyOn(runtime.store, 'commit');
  const during = (spanMs) => {
    const before = { ...frames };
    commit.mockClear();
    cluster.clock.advance(spanMs);
    const counted = Object.fromEntries(Object.keys(frames).map((kind) => [kind, frames[kind] - before[kind]]));
    return { ...counted, commits: commit.mock.calls.length, writes: commit.mock.calls.flatMap(([all]) => all).length };
  };
  return { cluster, during };
}

test('an idle node costs one frame a beat, which has no answer and no write', () => {
  const { during } = countedCluster(1);
  during(30_000);
  expect(during(60_000)).toMatchObject({ fromNodes: 60, toNodes: 0, commits: 0 });
});

test('on a large cluster a container costs two frames and one write, and shares the rest', () => {
  const { cluster, during } = countedCluster(1000);
  const submission = shellSubmission({ command: 'true', taskCount: 5000 }, Configuration.of({}));
  let ended = 0;
  const task = (run) => ({ durationMs: 400 + ((run.task * 7919) % 800), exitCode: 0 });
  cluster.submit(submission, { task, exited: () => ended++ });
  during(1000);
  ended = 0;
  const counts = during(1500);
  expect(ended).toBeGreaterThan(1500);
  // A quarter of the tasks outlast a beat. With a beat every second regardless, this would be 2.8.
  expect(counts.fromNodes / ended).toBeLessThan(2.5);
  expect(counts.toNodes / ended).toBeLessThan(0.2);
  expect(counts.writes / ended).toBeLessThan(1.1);
  expect(counts.commits / ended).toBeLessThan(0.1);
  expect(counts.toMasters / ended).toBeLessThan(0.15);
});

test('a caller does not wait for a large cluster’s next turn', () => {
  const { cluster } = countedCluster(1000);
  const { runtime } = cluster.resourceManager;
  const answered = vi.fn();
  for (let call = 0; call < 3; call++) {
    runtime.whenDurable(answered);
    cluster.clock.advance(0);
  }
  expect(answered).toHaveBeenCalledTimes(3);
});
