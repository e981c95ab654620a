import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestCluster, type TestCluster } from '../cluster/harness.ts';
import { holdingCommand } from '../cluster/holding-jobs.ts';
import { launchChromium } from './browser.ts';
import { press, submit, untilStanding, visit } from './visit.ts';

let cluster: TestCluster;
let browser: Browser;
beforeAll(async () => {
  cluster = await startTestCluster({
    files: { 'cluster.yaml': 'nodes: [{ name: only, memory: 4096, vcores: 4 }]' },
    settings: { 'heddle.security.anonymous-read': 'false', 'heddle.security.trust-user-name': 'true' },
  });
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  await cluster?.stop();
});

test('a closed cluster asks for a token, refuses a wrong one, and then shows the page that was asked for', async () => {
  const page = await visit(browser, cluster, '/cluster/node/only', { isSignedIn: false });
  await page.getByLabel('Token').fill('wrong');
  await press(page, 'Sign in');
  expect(await page.getByRole('alert').innerText()).toMatch(/token/i);

  await page.getByLabel('Token').fill(` export HEDDLE_TOKEN='${cluster.file.token}' `);
  await press(page, 'Sign in');
  await untilStanding(page, 'Healthy');

  await press(page, 'Sign out');
  await page.getByText('Sign in to see this cluster').waitFor();
  await page.reload();
  await page.getByText('Sign in to see this cluster').waitFor();
});

test('the link of `heddle env` signs in for good, and leaves no token in the address', async () => {
  const [signInLink] = /http:\S+#token=\S+/.exec(await cluster.succeed('env'));
  const page = await visit(browser, cluster, signInLink, { isSignedIn: false });
  await page.locator('[data-drawn]').waitFor();
  expect(page.url()).toBe(signInLink.replace(/#.*/, ''));
  await page.reload();
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
});

test('a token that the cluster does not accept is given up, with the reason', async () => {
  const page = await visit(browser, cluster, '/cluster#token=of.another.cluster', { isSignedIn: false });
  await page.getByText('You have been signed out.').waitFor();
  await page.getByText('Sign in to see this cluster').waitFor();
});

test('a user is offered Kill and logs only for their own job, and a claimed name has no Sign out', async () => {
  const as = (user, path) => visit(browser, cluster, `${path}?user.name=${user}`, { isSignedIn: false });
  const owner = await as('alice', '/cluster');
  const { command, release } = holdingCommand(cluster, 'echo mine');
  await submit(owner, { Command: command });
  await expect.poll(() => owner.getByRole('log').textContent()).toBe('mine\n');
  expect(await owner.getByRole('row', { name: /Task 0/ }).innerText()).toMatch(/Running\s+[\d.]+ s/);

  const other = await as('bob', owner.url());
  await other.getByText('Sign in as the job’s owner').waitFor();
  const offers = (page) => page.getByRole('button', { name: /^(Kill|Sign in|Sign out)$/ }).allInnerTexts();
  expect([await offers(owner), await offers(other)]).toEqual([['Sign in', 'Kill'], ['Sign in']]);
  release();
  await untilStanding(owner, 'Succeeded');
});

test('the page says that the ResourceManager is gone, and carries on when it returns, log and all', async () => {
  const page = await visit(browser, cluster, '/cluster');
  const { command, release } = holdingCommand(cluster, 'echo before');
  await submit(page, { Command: `(${command}); echo after` });
  await expect.poll(() => page.getByRole('log').textContent()).toBe('before\n');

  cluster.crash('resourcemanager');
  const notice = page.getByRole('status').getByText('Disconnected.');
  await notice.waitFor();
  await untilStanding(page, 'Running');

  await cluster.succeed('up', '--detach');
  await notice.waitFor({ state: 'detached' });
  release();
  await untilStanding(page, 'Succeeded');
  await expect.poll(() => page.getByRole('log').textContent()).toBe('before\nafter\n');
});
