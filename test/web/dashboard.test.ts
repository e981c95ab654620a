import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ApplicationReport, ContainerReport } from '../../lib/protocol/messages.ts';
import { startTestCluster, type TestCluster } from '../cluster/harness.ts';
import { holdingCommand, holdingJob } from '../cluster/holding-jobs.ts';
import { launchChromium } from './browser.ts';
import { panel, press, submit, untilStanding, visit } from './visit.ts';

let cluster: TestCluster;
let browser: Browser;
beforeAll(async () => {
  cluster = await startTestCluster({ folder: resolve('examples/blacklist') });
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  await cluster?.stop();
});

const open = (path, options) => visit(browser, cluster, path, options);
const link = (scope, name) => scope.getByRole('link', { name, exact: typeof name === 'string' });

/** Opens an application's page on a feed of our own making. */
async function replay(page, id, body) {
  await page.locator('[data-drawn]').waitFor();
  await page.route(/\/live\?.*app=/, (route) => route.fulfill({ body }), { times: 1 });
  await page.evaluate((path) => {
    history.pushState(null, '', path);
    dispatchEvent(new PopStateEvent('popstate'));
  }, `/cluster/app/${id}`);
}

test('an unused cluster says how to run a job, and a wrong address says what is wrong', async () => {
  const page = await open('/cluster/apps');
  await page.getByText('Nothing has run here yet').waitFor();
  await page.goto('/cluster/app/application_1_0099');
  await page.getByText('Cannot show this application').waitFor();
  expect(await page.locator('main').innerText()).toContain('application_1_0099');
  await page.goto('/cluster/apps/RUNING');
  await page.getByText('Cannot show the applications').waitFor();
  expect(await page.locator('body').innerText()).not.toContain('Disconnected');
  await link(page, 'All').click();
  await page.getByText('Nothing has run here yet').waitFor();
  await page.goto('/cluster/nothing');
  await page.getByText('There is no such page').waitFor();
});

test('the blacklist story, from the fault to the job’s success', async () => {
  onTestFinished(() => cluster.succeed('fault', 'h4', 'clear'));
  const page = await open('/cluster');
  await link(page, /^h4/).click();
  await press(page, 'Inject a fault');
  await page.getByLabel('Tasks fail').check();
  await press(page, 'Inject');
  await untilStanding(page, 'Fault: tasks fail');

  const { command, release } = holdingCommand(cluster);
  await submit(page, { Command: command, Name: 'survivor', Tasks: '16' });
  const timeline = panel(page, 'Timeline');
  const listing = timeline.getByRole('img', { name: /^Blacklisted: h4 is blacklisted/ });
  await listing.waitFor();
  await panel(page, 'What happened')
    .getByRole('listitem')
    .filter({ hasText: 'failed on h4' })
    .first()
    .getByRole('link')
    .click();
  await page.getByRole('log').getByText('Injected fault: tasks fail on h4').waitFor();

  await link(page, 'Cluster').click();
  await link(page, /^h4/).getByText('Blacklisted by 1 job').waitFor();
  await page
    .getByRole('img', { name: /^default: 4 containers/ })
    .first()
    .waitFor();
  await panel(page, 'Waiting, and why').getByText('It has blacklisted h4').waitFor();
  await link(page, 'survivor').click();

  release();
  await untilStanding(page, 'Succeeded');
  await page.getByText('16 of 16 done').waitFor();
  expect(await listing.count()).toBe(1);
  const lanes = await timeline.locator('canvas').evaluateAll((all) => all.map((canvas) => canvas.ariaLabel));
  expect(lanes).toEqual([
    ...['h1', 'h2', 'h3'].map((node) => expect.stringContaining(`on ${node}, 0 failed`)),
    // One that was granted just before the listing is given back, and does not fail.
    expect.stringMatching(/^\d+ attempts on h4, [1-9]\d* failed$/),
  ]);

  await link(timeline, 'h4').click();
  await press(page, 'Clear faults');
  await press(page, 'Clear');
  await page.getByText('Fault: tasks fail').waitFor({ state: 'detached' });
});

test('a release is marked on the timeline', async () => {
  const settings = { 'heddle.blacklist.policy': 'hadoop', 'mapreduce.job.maxtaskfailures.per.tracker': '1' };
  const job = await holdingJob(cluster, 4, { first: '[ $NM_HOST != h4 ] || exit 1', settings });
  const page = await open(`/cluster/app/${job.id}`);
  await panel(page, 'Timeline')
    .getByRole('img', { name: /^Released: h4 is set free/ })
    .waitFor();
});

test('users’ text stays text, and a job that gave up is among the failed', async () => {
  const name = '<script>alert(1)</script>';
  const markup = '<img src=x onerror=alert(2)>';
  const page = await open('/cluster');
  await submit(page, { Command: `echo '${markup}' >&2; exit 3`, Name: name, Settings: 'mapreduce.map.maxattempts=1' });
  await untilStanding(page, 'Failed');
  expect(await page.locator('h1').innerText()).toBe(name);
  expect(await page.title()).toBe(`${name} · Heddle`);
  await page.getByRole('log').getByText(markup).waitFor();
  await panel(page, 'What happened').getByText(markup).waitFor();
  expect(await page.locator('main script, main img').count()).toBe(0);

  await page.goto(`/cluster/apps?q=${encodeURIComponent('<script>')}`);
  await link(page, 'Succeeded').click();
  await page.getByText('No application matches').waitFor();
  await link(page, 'Failed').click();
  await link(page, name).waitFor();
  expect(await page.locator('main script, main img').count()).toBe(0);
});

test('a refused job says why, and keeps what was typed', async () => {
  const page = await open('/cluster');
  await submit(page, { Command: 'true', 'Node label': 'nowhere' });
  expect(await page.getByRole('alert').innerText()).toContain('nowhere');
  expect(await page.getByLabel('Command').inputValue()).toBe('true');
});

test('a log grows live, a link shows the same to someone else, and Kill ends the job', async () => {
  const feed = join(cluster.root, 'feed');
  writeFileSync(feed, 'first\n');
  const page = await open('/cluster');
  await submit(page, { Command: `timeout 100 tail -s 0.1 -f '${feed}' >&2`, Name: 'talker' });
  await link(page, 'Task 0').click();
  await link(page, 'stderr').click();
  const log = page.getByRole('log', { name: 'stderr' });
  await expect.poll(() => log.textContent()).toBe('first\n');
  writeFileSync(feed, 'zweite Größe\n', { flag: 'a' });
  await expect.poll(() => log.textContent()).toBe('first\nzweite Größe\n');

  const other = await open(page.url());
  await expect.poll(() => other.getByRole('log', { name: 'stderr' }).textContent()).toBe('first\nzweite Größe\n');

  await press(page, 'Kill');
  await press(page, 'Kill it');
  await untilStanding(other, 'Killed');
  await page.getByText('Following').waitFor({ state: 'detached' });
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('first\nzweite Größe\n');
});

test("a node's page calls a map what its job's page does", async () => {
  const { id } = await cluster.json('jar', 'tests.jar', 'sleep', '-m', '1', '-r', '0', '-mt', '100000', '--detach');
  onTestFinished(() => cluster.json('application', '-kill', id));
  const page = await open(`/cluster/app/${id}`);
  await link(page.getByRole('row', { name: /Map 0/ }), /^h\d$/).click();
  await expect.poll(() => panel(page, 'Containers').innerText()).toContain('Map 0');
  expect(page.url()).toContain('/cluster/node/');
});

test('a reader without a token sees shares and reasons, but nothing that changes the cluster', async () => {
  const job = await holdingJob(cluster, 18, { name: 'too wide' });
  await job.untilRunning(15);
  const page = await open('/cluster/scheduler?queue=root.default', { isSignedIn: false });
  const figures = () => page.locator('.queues tbody td.number').allInnerTexts();
  await expect.poll(figures).toEqual(['16 GB', '16 GB', '–', '3 GB', '16 GB']);
  await expect.poll(() => page.getByRole('figure').innerText()).toMatch(/Used\s*16 GB.*Pending\s*3 GB/s);

  await page.goto('/cluster/apps/WAITING');
  const row = page.getByRole('row').filter({ hasText: 'too wide' });
  await row.getByText('The default partition is full').click();
  await link(row, /^#\d+$/).waitFor();
  await link(page, 'too wide').click();
  await page.getByText('Sign in as the job’s owner').waitFor();
  expect(await page.getByRole('button', { name: /Kill|New job/ }).count()).toBe(0);
});

test('the keyboard skips to the content, searches, and leaves a dialog where it entered', async () => {
  const page = await open('/cluster/scheduler');
  await page.locator('[data-drawn]').waitFor();
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  await page.keyboard.press('Tab');
  expect(await focused()).toBe('Skip to the content');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  expect(await focused()).toBe('Memory');

  await page.keyboard.press('/');
  await expect.poll(focused).toMatch(/^Search/);
  await page.keyboard.type('no/such');
  await page.getByText('No application matches').waitFor();
  await page.waitForURL('/cluster/apps?q=no%2Fsuch');

  await page.getByRole('button', { name: 'New job' }).press('Enter');
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Escape');
  await expect.poll(focused).toBe('New job');
});

test('every view fits a phone, and the chosen theme outlasts a reload', async () => {
  const job = await holdingJob(cluster, 1, { name: 'long'.repeat(40) });
  await job.untilRunning(1);
  const page = await open('/cluster', { viewport: { width: 375, height: 667 }, colorScheme: 'dark' });
  for (const path of ['', '/node/h1', '/scheduler', '/apps', `/app/${job.id}`]) {
    await page.goto(`/cluster${path}`);
    await page.locator('[data-drawn]').waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(375);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await press(page, 'Use the light theme');
  await page.reload();
  expect(await background()).not.toBe(dark);
});

test('a job of 100,000 tasks is drawn whole, in few elements', async () => {
  const id = 'application_1_0001';
  const application = ApplicationReport.create({ id, state: 'FINISHED', startedMs: 1, finishedMs: 101_000 });
  const attempt = (task) =>
    ContainerReport.create({
      id: `container_1_0001_01_${task}`,
      tag: `attempt_1_0001_m_${task}_0`,
      node: `n${task % 4}`,
      state: 'COMPLETE',
      exitStatus: task % 1000 === 0 ? 1 : 0,
      startedMs: task + 1,
      finishedMs: task + 100,
    });
  const updates = Array.from({ length: 200 }, (_, batch) => {
    const containers = Array.from({ length: 500 }, (_, index) => attempt(500 * batch + index));
    return `event: app\ndata: ${JSON.stringify({ application, containers, events: [] })}\n\n`;
  });
  const page = await open('/cluster', { isSignedIn: false });
  await replay(page, id, updates.join(''));
  await page.getByText('1–10 of 100,000').waitFor();
  await page.getByRole('img', { name: '25,000 attempts on n0, 100 failed' }).waitFor();
  expect(await page.locator('main *').count()).toBeLessThan(500);
});

test("an AppMaster's tracking URL is a link only if it is a web address", async () => {
  const id = 'application_1_0001';
  for (const [trackingUrl, hrefs] of [
    ['http://127.0.0.1:4040', ['http://127.0.0.1:4040']],
    ['driver.example:4040/jobs', ['http://driver.example:4040/jobs']],
    ['javascript:alert(1)', []],
  ]) {
    const application = ApplicationReport.create({ id, state: 'FINISHED', endpoint: { trackingUrl } });
    const body = `event: app\ndata: ${JSON.stringify({ application, containers: [], events: [] })}\n\n`;
    const page = await open('/cluster', { isSignedIn: false });
    await replay(page, id, body);
    await page.getByText(trackingUrl).waitFor();
    const links = await link(page, trackingUrl).all();
    expect(await Promise.all(links.map((each) => each.getAttribute('href')))).toEqual(hrefs);
  }
});
