import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { say } from '../../cli/output.ts';
import { messageOf } from '../../lib/reasons/reasons.ts';
import { Missing } from '../measure.ts';
import type { Scratch } from '../scratch.ts';
import { type Driver, startDriver } from './driver.ts';

export const HYPERQUEUE_VERSION = '0.27.0';
const SCRIPT = fileURLToPath(new URL('hyperqueue-cluster.py', import.meta.url));
const ENVIRONMENT = fileURLToPath(new URL(`../.cache/hyperqueue-${HYPERQUEUE_VERSION}`, import.meta.url));
const PYTHON = join(ENVIRONMENT, 'bin', 'python');

function install(): void {
  const installed = join(ENVIRONMENT, 'installed');
  if (existsSync(installed)) return;
  say('Fetching HyperQueue from PyPI.');
  try {
    execFileSync('python3', ['-m', 'venv', ENVIRONMENT], { stdio: 'pipe' });
    execFileSync(PYTHON, ['-m', 'pip', 'install', '--quiet', `hyperqueue==${HYPERQUEUE_VERSION}`], { stdio: 'pipe' });
  } catch (error) {
    throw new Missing(`It needs Python 3 with venv, and PyPI. ${messageOf(error)}`);
  }
  writeFileSync(installed, '');
}

/** Its requests are a count of tasks and their command. */
export function startHyperQueue(slots: number, scratch: Scratch): Promise<Driver> {
  install();
  const cwd = scratch.folder('hyperqueue');
  const env = { ...process.env, HOME: cwd, TMPDIR: cwd, TQDM_DISABLE: '1' };
  return startDriver([PYTHON, SCRIPT, `${slots}`], { cwd, env, scratch });
}
