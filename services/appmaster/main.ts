// The AppMaster's process. A NodeManager starts it, and gives it everything through the environment.
import { openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { NodeLauncher } from '../../client/master/node-launcher.ts';
import { formatAttemptId, parseContainerId } from '../../lib/ids.ts';
import { AllocatorDefinition } from '../../lib/protocol/messages.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { systemClock } from '../../lib/system/clock.ts';
import { LOGGERS, type LogLine } from './core/effects.ts';
import { runFileStep } from './file-system.ts';
import { MasterRuntime } from './runtime.ts';
import { formatLogLine } from './syslog.ts';

const EXIT_CODE_OF_SIGTERM = 143;
const LAST_WORD_MS = 1000;

const { CONTAINER_ID = '', HEDDLE_RM = '', HEDDLE_TOKEN, LOG_DIRS = '', NM_HOST = '' } = process.env;
const [logDirectory = ''] = LOG_DIRS.split(',');
const syslog = openSync(join(logDirectory, 'syslog'), 'a');
const launcher = new NodeLauncher();

function log(line: LogLine): void {
  try {
    writeSync(syslog, formatLogLine(line, systemClock.now()));
  } catch {
    // A full log disk is no reason to lose the job.
  }
}

// `container -signal` asks for a thread dump by default, which must not cost the job an attempt.
process.on('SIGQUIT', () => {
  const residentMb = Math.round(process.memoryUsage.rss() / 2 ** 20);
  const text = `Thread dump: idle, with ${residentMb} MB resident, waiting on ${process.getActiveResourcesInfo().join(', ')}`;
  log({ level: 'INFO', logger: LOGGERS.master, text });
});

const runtime = new MasterRuntime(formatAttemptId(parseContainerId(CONTAINER_ID)), {
  node: NM_HOST,
  clock: systemClock,
  dial: new RpcChannel('ResourceManager', HEDDLE_RM).stub(AllocatorDefinition, HEDDLE_TOKEN).allocate,
  async launch(grant, spec, refused) {
    const reason = await launcher.start(grant, spec);
    if (reason) refused(reason);
  },
  file: (step, done) => void runFileStep(step).then(done),
  log,
  exit: (code) => process.exit(code),
});

// Only the ResourceManager knows whether a successor will need the staged output, and its word may trail the signal.
process.on('SIGTERM', () =>
  setTimeout(() => process.exit(EXIT_CODE_OF_SIGTERM), runtime.hasStaging ? LAST_WORD_MS : 0),
);
