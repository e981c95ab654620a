import { expect, onTestFinished } from 'vitest';

/**
 * Opens `path` in a fresh browser profile. The test fails if the page throws, opens an alert, breaks its content
 * security policy or asks another site for anything.
 */
export async function visit(browser, cluster, path, { isSignedIn = true, ...options } = {}) {
  const site = cluster.file.web;
  const context = await browser.newContext({ baseURL: site, ...options });
  const faults = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(site) || faults.push(request.url()));
  await page.goto(path + (isSignedIn ? `#token=${cluster.file.token}` : ''));
  return page;
}

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();

export const panel = (page, name) => page.getByRole('region', { name, exact: true });

/** Fills the New job form, whose fields are named by their labels, and sends it. */
export async function submit(page, fields) {
  await press(page, 'New job');
  for (const [label, text] of Object.entries(fields)) await page.getByRole('dialog').getByLabel(label).fill(text);
  await press(page, 'Submit');
}

/** Waits for the badge beside the view's title. */
export const untilStanding = (page, text) =>
  page.locator('.view > .heading').getByText(text, { exact: true }).waitFor({ timeout: 60_000 });
