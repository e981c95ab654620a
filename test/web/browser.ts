// The dashboard in the Chromium that is on the PATH.
import { execFileSync } from 'node:child_process';
import { type Browser, chromium } from 'playwright-core';

export function launchChromium(): Promise<Browser> {
  const found = execFileSync('bash', ['-c', 'type -P chromium chromium-browser google-chrome; true'], {
    encoding: 'utf8',
  });
  const [executablePath] = found.split('\n');
  if (!executablePath)
    throw new Error('Chromium is not on the PATH. Install it, such as by `apt-get install chromium`.');
  return chromium.launch({ executablePath });
}
