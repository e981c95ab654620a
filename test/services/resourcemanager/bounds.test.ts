import { expect, test } from 'vitest';
import { MasterClient } from '../../../client/master/master-client.ts';
import { Configuration } from '../../../lib/config/configuration.ts';
import { Ask, JobEvent, JobOutcome, LaunchSpec, Submission } from '../../../lib/protocol/messages.ts';
import { resource } from '../../../lib/resources.ts';
import { SimulatedCluster } from '../../../sim/cluster.ts';

const HUGE = 'é'.repeat(2 ** 20);

/** Runs one application, whose every attempt does `act` once it has registered. */
function run(act, submission = {}) {
  const cluster = new SimulatedCluster(Configuration.of({}), { audits: false });
  cluster.addNode({ name: 'n1', resource: resource(8192, 8) });
  cluster.clock.advance(0);
  const master = {
    start(attemptId, ports) {
      const client = new MasterClient(attemptId, ports.dial, ports.clock, {
        registered: () => act(client, ports),
        news: ({ $case, value }) =>
          $case === 'grant' && ports.launch(value, LaunchSpec.create({ tag: HUGE }), () => {}),
        interrupted() {},
        ended: () => ports.exit(1),
      });
      client.connect();
    },
  };
  const task = () => ({ durationMs: 1, exitCode: 1, stderr: HUGE });
  const id = cluster.submit(Submission.create({ masterSpec: { command: 'x' }, ...submission }), { master, task });
  cluster.clock.advance(20_000);
  const sizes = cluster.disk
    .storeFor(cluster.clock)
    .scan('')
    .map(({ value }) => value.length);
  return { report: cluster.report(id), history: cluster.history(id), largestBytes: Math.max(...sizes) };
}

test('an AppMaster that fails again and again leaves words only with its last attempts', () => {
  const { report } = run((_client, ports) => ports.clock.after(500, () => ports.exit(1)), {
    attemptFailuresValidityMs: 1,
  });
  expect(report.attempts.length).toBeGreaterThan(20);
  expect(report.attempts.filter(({ diagnostics }) => diagnostics !== '')).toHaveLength(3);
});

test.each([
  ['blacklist', (client) => client.changeBlacklist({ additions: [HUGE, `${HUGE}2`], removals: [] })],
  ['event', (client) => client.record(JobEvent.create({ node: HUGE }))],
  ['outcome', (client) => client.finish(JobOutcome.create({ diagnostics: HUGE, unfinishedIndices: HUGE }))],
  ['container', (client) => client.ask(Ask.create({ count: 1 }))],
])("no AppMaster's %s makes a record that etcd would refuse", (_name, act) => {
  const { report, largestBytes } = run(act);
  expect(report.attempts[0].registeredMs).toBeGreaterThan(0);
  expect(largestBytes).toBeLessThan(100_000);
});
