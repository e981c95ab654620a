// The real AppMaster, started by its submission's own command, and what it used.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { EXECUTABLE } from '../../client/start-cluster.ts';
import type { ContainerStart } from '../../lib/protocol/messages.ts';

export interface Usage {
  peakMb: number;
  cpuMs: number;
}

/** Ends it at once, yet with its report. After SIGTERM it would work on for a second. */
export const CRASH_SIGNAL = 'SIGUSR2';

const PRELUDE = `
  process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())));
  process.on('${CRASH_SIGNAL}', () => process.exit(1));`;

export function startMaster({ grant, spec }: ContainerStart, resourceManager: string, logDirectory: string) {
  const env = {
    ...spec?.literalEnvironment,
    CONTAINER_ID: grant?.containerId,
    NM_HOST: grant?.node,
    LOG_DIRS: logDirectory,
    HEDDLE_RM: resourceManager,
    HEDDLE_NODE: process.execPath,
    HEDDLE_APPMASTER: join(EXECUTABLE, '../appmaster.js'),
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(PRELUDE)}`,
  };
  // In a subshell, since a direct child starts with this large process's peak as its own.
  const child = spawn('bash', ['--norc', '-c', `(${spec?.command}); exit`], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = Promise.all([once(child, 'exit'), text(child.stdout)]).then(([[code], report]) => {
    if (report === '') return { code: code ?? 1 };
    const { maxRSS, userCPUTime, systemCPUTime }: NodeJS.ResourceUsage = JSON.parse(report);
    return { code: code ?? 1, usage: { peakMb: maxRSS / 1024, cpuMs: (userCPUTime + systemCPUTime) / 1000 } };
  }) as Promise<{ code: number; usage?: Usage }>;
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
  };
  return { ended, kill };
}
