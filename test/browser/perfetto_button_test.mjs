// Presses the run page's button, with Perfetto's own interface served from WEFT_PERFETTO_DIR. The
// browser is offline, and every other request is refused.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import {pathToFileURL} from 'node:url';

import {loadTrace} from '../perfetto/engine.mjs';
import {DESKTOP, PHONE, browser, newPath, reportOf, weft} from './harness.mjs';

const PERFETTO = 'https://ui.perfetto.dev';
const engine = process.env.WEFT_PERFETTO_DIR;
const needsPerfetto = {skip: !engine && "set WEFT_PERFETTO_DIR to the folder of Perfetto's engine_bundle.js"};

const traceFile = newPath('step.pftrace');
const SCENARIO = ['run', 'test/perfetto/training.yaml', '--set', 'cluster.fabric={kind: fat_tree, ports_per_leaf: 8}'];
const {stats} = JSON.parse(weft([...SCENARIO, '--json', '--trace', traceFile]));
const report = reportOf(SCENARIO);

/**
 * Opens the report from its file, in a browser of its own.
 * @param {import('node:test').TestContext} during
 * @param {number} width
 * @param {boolean} reachable whether Perfetto is
 * @param {string} [address] of another report
 * @returns {Promise<{page: import('playwright-core').Page, requests: string[]}>}
 */
async function visit(during, width, reachable, address = report) {
  const context = await browser.newContext({viewport: {width, height: 800}, offline: true, serviceWorkers: 'block'});
  during.after(() => context.close());
  const requests = [];
  await context.route(/^(?!file:)/, (route) => {
    const {origin, pathname, href} = new URL(route.request().url());
    requests.push(href);
    const file = reachable && origin === PERFETTO && path.join(engine, '..', pathname === '/' ? 'index.html' : pathname);
    return file && fs.existsSync(file) ? route.fulfill({path: file}) : route.abort();
  });
  const page = await context.newPage();
  await page.clock.install();
  await page.goto(pathToFileURL(address).href);
  await page.waitForSelector('.timeline .frame[aria-busy]', {state: 'detached'});
  return {page, requests};
}

/** @type {(page: import('playwright-core').Page) => Promise<void>} */
const press = (page) => page.getByRole('button', {name: 'Open in Perfetto'}).click();
/** @type {(page: import('playwright-core').Page, text: string) => Promise<void>} */
const isTold = (page, text) => page.locator('.handover', {hasText: text}).waitFor();

for (const width of [DESKTOP, PHONE]) {
  test(`the button opens the run in Perfetto, at ${width} pixels`, needsPerfetto, async (during) => {
    const {page, requests} = await visit(during, width, true);
    await page.getByRole('button', {name: 'Zoom in'}).click();
    assert.deepEqual(requests, []);

    const [perfetto] = await Promise.all([page.waitForEvent('popup'), press(page)]);
    await isTold(page, 'choose Yes');
    await perfetto.getByRole('button', {name: 'Yes'}).click();
    for (const process of ['critical path', 'rank 0 on node0/gpu0', 'rank 12 on node1/gpu4', 'busiest links between switches'])
      await perfetto.locator('.track-group-panel', {hasText: process}).waitFor({state: 'attached'});
    assert.match(await perfetto.title(), /training\.yaml/);
    const slices = await perfetto.evaluate(async () => {
      const [loaded] = globals.engines.values();
      return (await loaded.query('select count(*) as n from slice')).firstRow({n: 0}).n;
    });
    assert.equal(slices, stats.trace_slices);
  });
}

/** @type {(page: import('playwright-core').Page) => Promise<import('playwright-core').Download>} */
async function saveInstead(page) {
  await page.evaluate(() => { window.open = () => null; });  // as a browser's blocker has it
  await press(page);
  await isTold(page, 'blocked the new tab');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('save the trace').click()]);
  return download;
}

test('a blocked tab is told of, and the trace that is saved instead is that of --trace', needsPerfetto, async (during) => {
  const {page, requests} = await visit(during, PHONE, false);
  const download = await saveInstead(page);
  assert.equal(download.suggestedFilename(), 'training.pftrace');
  assert.deepEqual(requests, []);

  const saved = await loadTrace(engine, await download.path());
  const written = await loadTrace(engine, traceFile);
  for (const query of [
    `select printf('%s %s %s %s %d+%d', process.name, thread.name, slice.name, category, ts, dur) from slice
     join thread_track on thread_track.id = track_id join thread using (utid) join process using (upid)`,
    `select printf('%d %s %s=%s', ts, name, key, ifnull(string_value, 1.0 * ifnull(int_value, real_value)))
     from slice join args using (arg_set_id)`,
    `select printf('%s %s %d %g', process.name, track.name, ts, value) from counter
     join process_counter_track track on track.id = track_id join process using (upid)`,
    `select tail.ts || ' > ' || head.ts from flow join slice tail on tail.id = slice_out join slice head on head.id = slice_in`,
  ]) {
    const expected = written.texts(`${query} order by 1`);
    assert.ok(expected.length > 40);
    assert.deepEqual(saved.texts(`${query} order by 1`), expected);
  }
  assert.deepEqual(saved.texts(`select name from stats where value > 0 and severity != 'info'`), []);
});

test("a service's page carries its trace too", needsPerfetto, async (during) => {
  const service = ['run', 'examples/serving-llama3-70b.yaml', '--set', 'workload.requests.count=20'];
  const file = newPath('service.pftrace');
  weft([...service, '--trace', file]);
  const {page} = await visit(during, PHONE, false, reportOf(service));
  const saved = await loadTrace(engine, await (await saveInstead(page)).path());
  const query = `select printf('%s %d+%d', name, ts, dur) from slice order by 1`;
  assert.equal(saved.texts(query).filter((slice) => slice.startsWith('request ')).length, 20);
  assert.deepEqual(saved.texts(query), (await loadTrace(engine, file)).texts(query));
});

test('the page says so if Perfetto does not answer, or its tab is closed', async (during) => {
  const {page, requests} = await visit(during, DESKTOP, false);
  const [tab] = await Promise.all([page.waitForEvent('popup'), press(page)]);
  await isTold(page, 'Waiting for Perfetto');
  await page.clock.fastForward(11_000);
  await isTold(page, 'Perfetto has not answered, so nothing was sent');
  await tab.close();
  await isTold(page, 'closed before it answered');
  assert.deepEqual(new Set(requests), new Set([`${PERFETTO}/`]));
});
