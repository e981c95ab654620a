import { setImmediate } from 'node:timers/promises';
import { integer } from '../../lib/config/key.ts';
import { explain } from '../../lib/reasons/reasons.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { Simulation } from '../../sim/workload/simulation.ts';
import type { PlannedJob } from '../../sim/workload/workload.ts';
import { command, define, parse, typed, withDefinitions } from '../arguments.ts';
import { firstFlaws } from '../check/first-flaws.ts';
import { INTERRUPTED_STATUS, interruption } from '../interruption.ts';
import { printJson, printLines, say } from '../output.ts';
import { reportPage } from '../simulate/page.ts';
import { checkPageFile, writePageFile } from '../simulate/page-file.ts';
import { readWorkload } from '../simulate/read-workload.ts';
import { hasTunedCollector, relaunchWithTunedCollector } from '../simulate/relaunch.ts';
import { nameOf, type Report, type Run } from '../simulate/report.ts';
import { type Prepared, prepare, warnOfUnlikeNodes } from '../simulate/setup.ts';
import { reportLines } from '../simulate/text.ts';
import { formatSpan } from '../simulate/units.ts';

const PROGRESS_INTERVAL_MS = 200;
const CLEAR_LINE = '\r\x1b[K';

interface Flags {
  compare?: string;
  try?: Record<string, string>;
  json?: boolean;
  html?: string;
  seed: number;
  define?: Record<string, string>;
}

export async function run(args: string[]): Promise<number> {
  const definition = command(
    'simulate',
    'Run a workload on a configuration in virtual time, and report who waited and why. Nothing is started.',
    'heddle simulate examples/rehearsal/before examples/rehearsal/day.yaml --compare examples/rehearsal/after',
  )
    .argument('<folder>', 'a cluster folder')
    .argument('<workload>', 'YAML, an SLS JSON trace, or a saved reply of /ws/v1/cluster/apps')
    .option('--compare <folder>', 'run the same jobs on a second folder, and show both')
    .option('--try <key=value>', 'run them again with this setting, and show both; repeatable', define)
    .option('--json', 'print the report as one object')
    .option('--html <file>', 'also write the report as a page, with plots')
    .option('--seed <number>', "for the workload's ranges", typed(integer(0, 2 ** 31 - 1)), 1);
  const { flags, operands } = parse<Flags>(withDefinitions(definition), args);
  if (!hasTunedCollector()) return relaunchWithTunedCollector();
  const [folder = '', file = ''] = operands;
  const workload = readWorkload(file, flags.seed);
  const setups = [prepare(folder, flags.define ?? {}, workload)];
  if (flags.compare !== undefined || flags.try) {
    const prepared = prepare(flags.compare ?? folder, { ...flags.define, ...flags.try }, workload);
    setups.push({ ...prepared, tried: flags.try });
  }
  const [first, second] = setups;
  if (first && second) warnOfUnlikeNodes(first, second);
  if (flags.html !== undefined) {
    const refreshed = workload.events.flatMap(({ action }) => (action.kind === 'refresh' ? action.folder : []));
    const inputs = [file, ...setups.flatMap(({ configuration }) => configuration.files)];
    checkPageFile(flags.html, inputs, [...setups.map((setup) => setup.folder), ...refreshed]);
  }
  const signal = interruption();
  const shown = setups.flatMap(({ folder, flaws, warnings }) => [
    ...firstFlaws(flaws, folder),
    ...warnings.filter((warning) => !flaws.includes(warning)),
  ]);
  for (const warning of new Set(shown)) say(`warning: ${warning}`);

  const runs: Run[] = [];
  for (const setup of setups) {
    const finished = await play(setup, workload.jobs, signal);
    if (!finished) return INTERRUPTED_STATUS;
    runs.push(finished);
  }
  const notes = workload.notes.map((note) => explain(note).message);
  const report: Report = {
    workload: { file, format: workload.format, seed: flags.seed, jobs: workload.jobs.length, notes },
    runs,
  };
  if (flags.json) printJson(report);
  else printLines(reportLines(report));
  if (flags.html !== undefined) writePageFile(flags.html, reportPage(report));
  return 0;
}

/** Undefined if it was interrupted. */
async function play(setup: Prepared, jobs: readonly PlannedJob[], signal: AbortSignal): Promise<Run | undefined> {
  const { folder, tried, nodes, nodesFrom, warnings } = setup;
  const simulation = new Simulation(setup, jobs);
  const show = (text: string) => process.stderr.isTTY && process.stderr.write(CLEAR_LINE + text);
  let shownMs = performance.now();
  while (!signal.aborted && simulation.step()) {
    if (performance.now() - shownMs < PROGRESS_INTERVAL_MS) continue;
    const { elapsedMs, endedJobs } = simulation.progress;
    const line = `${formatSpan(elapsedMs)} simulated, ${endedJobs} of ${jobs.length} jobs ended, with ${printable(nameOf(setup))}`;
    show(line.slice(0, (process.stderr.columns || 80) - 1));
    // Signals arrive only between turns of the event loop.
    await setImmediate();
    shownMs = performance.now();
  }
  show('');
  return signal.aborted
    ? undefined
    : { folder, tried, nodes: nodes.length, nodesFrom, warnings, ...simulation.result() };
}
