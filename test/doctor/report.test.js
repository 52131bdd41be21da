'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { LISTEN, SPIN, appFolder, startDoctor } = require('./support.js');

const executablePath = process.env.PATH.split(path.delimiter)
  .flatMap((folder) => ['chromium', 'google-chrome'].map((name) => path.join(folder, name)))
  .find(fs.existsSync);
const isRequired = process.env.CI && process.platform === 'linux';
const skip = !executablePath && !isRequired && 'needs chromium';

const MARKUP = '</script><img src=x onerror=alert(1)>';

test('the report', { skip }, async (t) => {
  const cwd = appFolder({
    'server.js': `const named = { ${JSON.stringify(MARKUP)}() { spin(300); } };
      ${SPIN} // ${MARKUP}
      const app = require('express4')();
      app.post('/teams/:team/<b>"', (req, res) => res.end(Object.values(named)[0]()));
      app.get('/other', (req, res) => res.end(spin(150)));
      ${LISTEN}
      server.prependListener('request', (req) => { req.url = decodeURI(req.url); });`,
  });
  const session = await startDoctor(t, cwd, ['--threshold=100', 'server.js']);
  const secrets = { method: 'POST', headers: { authorization: 'SECRET' }, body: 'SECRET' };
  for (const _ of [1, 2]) await session.get('/teams/SECRET/<b>"?key=SECRET', secrets);
  await session.get('/other');
  const { json, stdout } = await session.stop();
  const file = path.join(cwd, 'nexus-doctor.html');

  const args = ['--disable-background-networking', '--disable-quic'];
  const browser = await require('playwright-core').chromium.launch({ executablePath, args });
  t.after(() => browser.close());
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(10_000);
  const incidents = [];
  for (const event of ['pageerror', 'console', 'dialog'])
    page.on(event, (each) => incidents.push(each));
  page.on('request', (request) => request.isNavigationRequest() || incidents.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  const focused = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  await t.test('holds nothing that a client sent', () => {
    assert.doesNotMatch(fs.readFileSync(file, 'utf8') + JSON.stringify(json) + stdout, /SECRET/);
  });

  await t.test('shows routes, names and source as text', async () => {
    const routes = await page.locator('tbody a').allTextContents();
    assert.deepEqual(routes.slice(0, 2), ['POST /teams/:team/<b>"', 'GET /other']);
    assert.equal(await page.locator('.lane').first().locator('i').count(), 2);
    await page.locator('#route-0 .d3-flame-graph-label', { hasText: MARKUP }).waitFor();
    assert((await page.locator('#route-0').textContent()).includes(`} // ${MARKUP}`));
    assert.match(await page.locator('#route-0 .added').last().textContent(), /Nexus\.route\(/);
    assert.equal(await page.locator('img').count(), 0);
  });

  await t.test('works by keyboard', async () => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.locator('.timeline a').first().focus();
    await press('Tab');
    const firstBlock = await focused();
    await press('ArrowRight');
    assert.match(await focused(), /^\d+ ms at/);
    assert.notEqual(await focused(), firstBlock);

    await page.locator('tbody a').first().focus();
    await press('Enter');
    assert.equal(await focused(), 'route-0');
    await press('Tab');
    assert.match(await focused(), /^POST .* 100%$/);
    await press('ArrowDown', 'ArrowDown', 'Enter');
    assert((await focused()).startsWith(`${MARKUP} (server.js:1)`));
    assert.equal(await page.locator('#route-0 .status').textContent(), await focused());
    assert.equal(await page.locator('#route-0 .fade').count(), 2);
    await press('Escape');
    assert.equal(await page.locator('#route-0 .fade').count(), 0);
  });

  await t.test('fits a narrow window', async () => {
    await page.setViewportSize({ width: 320, height: 600 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= 320);
  });

  await t.test('follows the system’s theme, and its own button', async () => {
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.notEqual(await background(), light);
    await page.getByRole('button', { name: 'Dark theme', pressed: true }).press('Enter');
    assert.equal(await background(), light);
  });

  assert.deepEqual(incidents, []);
});
