// Uses the pages of sweeps and comparisons as a reader would, on a desktop and on a phone.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import {
  DESKTOP, HOSTILE, LLAMA, PHONE, SHORT_STEP, column, marksOn, newPath, openFile, openReport, resize, settle,
  sortBy, storedRun, sweepOf, tab, troubles, weft,
} from './harness.mjs';

const TP = {'workload.parallel.tp': [3, 4, 8]};
const NIC = {'cluster.nic_bandwidth': ['1Tb/s', '50Gb/s', '400Gb/s']};
const ROUTING = {'cluster.fabric.routing': ['adaptive', 'dmodk']};
const MANY = {'workload.parallel.pp': [2, 4, 8], 'workload.recompute': ['none', 'full']};

/** @type {(name: string) => string[]} */
const shipped = (name) => ['sweep', `examples/studies/${name}.yaml`, '--out', newPath(`${name} out`)];
const dialog = tab.locator('dialog[open]');

/** @type {(name: string) => Promise<string>} Waits for that case's details, and gives their text. */
async function detailsOf(name) {
  assert.equal(await dialog.locator('.title h3').textContent({timeout: 5000}), name);
  const [box, view] = [await dialog.boundingBox(), tab.viewportSize()];
  assert.ok(box.x >= 0 && box.y >= 0 && box.x + box.width <= view.width && box.y + box.height <= view.height);
  assert.ok(await dialog.evaluate((element) => element.scrollWidth <= element.clientWidth));
  return dialog.innerText();
}

/** @type {(close?: () => Promise<unknown>) => Promise<void>} */
async function dismiss(close = () => dialog.getByRole('button').click()) {
  await close();
  await dialog.waitFor({state: 'detached'});
  await settle();
}

/** @type {(heading: string) => import('playwright-core').Locator} */
const section = (heading) => tab.locator('section', {has: tab.getByRole('heading', {name: heading, exact: true})});

/** A finger's first tap on a chart may only show the tip, whose link then leads on. */
async function press(mark, width) {
  if (width === DESKTOP) return tab.mouse.click(mark.x, mark.y);
  await tab.touchscreen.tap(mark.x, mark.y);
  await settle();
  if (await dialog.count() === 0) await tab.touchscreen.tap(mark.x, mark.y);
}

test('the routing study: the true findings, and a way to the details from everywhere', async () => {
  const page = await openReport(shipped('routing'));
  assert.match(page.answer, /2 cases tie within 1% as the fastest, at [\d.]+ s: adaptive and packed/);
  assert.match(page.answer, /The slowest is ecmp queue_pairs=1,/);
  assert.match(page.answer, /What matters most is routing, tied with placement/);
  assert.doesNotMatch(page.text + page.tips, /not set|n\/a/);
  assert.match(page.answer, /more on data-parallel communication/);
  assert.match((await column('Bottleneck'))[0], /^dp, on .*spine/);
  assert.deepEqual(await column('routing'), ['ecmp', 'ecmp', 'ecmp', 'adaptive', 'ecmp']);
  assert.deepEqual(await column('queue_pairs'), ['1', '4', '16', '1', '1']);
  assert.deepEqual((await column('Lost to contention')).map((text) => text !== '0 s'), [true, true, true, false, false]);

  for (const width of [DESKTOP, PHONE]) {
    await resize(width);
    await tab.locator('.answer a', {hasText: 'packed'}).click();
    assert.match(await detailsOf('packed'), /ties as the fastest[^]*bottleneck\s+compute\s+lost to contention\s+none[^]*routing\s+ecmp[^]*critical path\s+compute/);
    await dismiss(() => tab.keyboard.press('Escape'));

    const point = (await marksOn(section('Trends').locator('canvas').first()))
        .find((mark) => mark.point.name === 'ecmp queue_pairs=4');
    const scrolled = await tab.evaluate(() => scrollY);
    for (const _ of ['once', 'again']) {
      await press(point, width);
      await detailsOf('ecmp queue_pairs=4');
      await dismiss();
    }
    assert.equal(await tab.evaluate(() => scrollY), scrolled);

    for (const heading of ['Where the time goes', 'Lost to contention']) {
      await press((await marksOn(section(heading).locator('canvas').first())).findLast(({row}) => row === 2), width);
      await detailsOf('ecmp queue_pairs=16');
      await dismiss(() => tab.mouse.click(2, 2));
    }
    await tab.locator('.matrix .best a').first().click();
    await detailsOf('adaptive');
    await dismiss(() => tab.goBack());

    await section('Cases').locator('tbody tr').first().locator('.pinned').click();
    await detailsOf('ecmp queue_pairs=1');
    await dismiss();
  }
  assert.deepEqual(troubles, []);

  // The path and the command are real, though the folder's name has a space.
  const [result, command] = await tab.locator('#case-0 pre').allTextContents();
  const [, scenario] = command.match(/^weft run '(.*)' --report case.html$/);
  assert.equal(JSON.parse(weft(['run', scenario, '--json'])).step_time_s, JSON.parse(fs.readFileSync(result)).step_time_s);
});

test('the rails study ranks each model by itself', async () => {
  const page = await openReport(shipped('rails'));
  assert.match(page.answer, /2 kinds of work, differing in model/);
  const [, dense, experts] = await tab.locator('.finding').allTextContents();
  assert.match(dense, /llama3-70b.*All 6 cases tie/);
  assert.match(experts, /qwen3.*slowest is experts oversubscription=4 kind=fat_tree.*The settings interact/);
  assert.equal(await tab.locator('.matrix .best').count(), 11);
  assert.deepEqual((await section('Frontier').locator('td a').allTextContents()).map((name) => name.split(' ')[0]),
                   ['dense', 'dense', 'experts', 'experts']);
  for (const width of [DESKTOP, PHONE]) {
    await resize(width);
    const frontier = await marksOn(section('Frontier').locator('canvas').last());
    await press(frontier.find(({point}) => point.y > 3), width);
    assert.match(await detailsOf('experts oversubscription=4 kind=fat_tree'), /fastest with model=qwen3/);
    await dismiss();
  }
});

test('what does not fit is marked and never the best, and an invalid case says why', async () => {
  const page = await openReport(sweepOf({sweep: {...TP, ...NIC}, expect: {step_time_s: {max: 0.1}}}), 3);
  assert.deepEqual(page.sections.slice(0, 2), ['Trends', 'Step times']);
  assert.match(page.answer, /fastest that fits in memory.*tp=8.*tp=4 nic_bandwidth=400Gb\/s do not fit in memory/);
  assert.match(page.text, /Fastest that fits.*Slowest that fits/);
  assert.match(page.answer, /6 cases missed an expectation/);
  assert.match(page.tips, /tp=3 does not divide/);
  assert.equal((await column('Step time')).filter((text) => text.endsWith('does not fit')).length, 3);
  for (const tip of await tab.locator('.matrix .best').evaluateAll((cells) => cells.map(({dataset}) => dataset.tip))) {
    assert.match(tip, /^tp=8/);
  }
  for (const width of [PHONE, DESKTOP]) {
    await resize(width);
    const marks = await marksOn(section('Trends').locator('canvas').first());
    assert.deepEqual(marks.filter(({point}) => point.remark).map(({point}) => point.name.slice(0, 4)), ['tp=4', 'tp=4', 'tp=4']);
    await section('Cases').getByRole('link', {name: 'tp=4 nic_bandwidth=1Tb/s'}).click();
    assert.match(await detailsOf('tp=4 nic_bandwidth=1Tb/s'), /does not fit in memory by/);
    await dismiss();
    await section('Cases').getByRole('link', {name: 'tp=3 nic_bandwidth=1Tb/s'}).click();
    const invalid = await detailsOf('tp=3 nic_bandwidth=1Tb/s');
    assert.match(invalid, /Invalid: .*tp=3 does not divide/);
    assert.doesNotMatch(invalid, /weft run|result\.json/);
    await dismiss();
  }

  await sortBy('^nic_bandwidth');
  assert.deepEqual([...new Set(await column('nic_bandwidth'))], ['50Gb/s', '400Gb/s', '1Tb/s']);
  for (const _ of ['rising', 'falling']) {
    await sortBy('Step time');
    assert.deepEqual((await column('Status')).slice(5), ['missed', 'invalid', 'invalid', 'invalid']);
  }
});

const SHAPES = {
  'one numeric key': [{sweep: NIC}, ['Trends']],
  'one key of words': [{sweep: ROUTING}, []],
  'zipped keys, which are one': [{zip: {...TP, ...NIC}}, ['Trends']],
  'three keys': [{sweep: {...TP, ...NIC, ...ROUTING}}, ['What each setting does', 'Step times']],
  'many keys': [{sweep: {...TP, ...NIC, ...ROUTING, ...MANY}},
                ['What each setting does', 'Each setting', 'The two that matter most', 'Trade-offs']],
};
for (const [name, [study, charts]] of Object.entries(SHAPES)) {
  test(`charts suit ${name}`, async () => {
    const {sections} = await openReport(sweepOf(study));
    assert.deepEqual(sections.filter((each) => each !== 'Lost to contention'), [...charts, 'Where the time goes', 'Cases']);
  });
}

test('a large study has a page of bounded size, on which every link leads somewhere', async () => {
  const range = (count, text) => Array.from({length: count}, (_, i) => text(i + 1));
  const scenario = {cluster: {preset: 'ideal', gpus: 2}, workload: {kind: 'collective', op: 'all_reduce', size: '1MB'}};
  const words = sweepOf({sweep: {'cluster.nic_bandwidth': range(40, (i) => `${i}GB/s`),
                                 'cluster.fabric.link_latency': range(30, (i) => `${i}us`)}}, scenario);
  weft(words);
  const page = await openFile(path.join(words[3], 'report.html'));
  assert.match(page.answer, /nic_bandwidth=40GB\/s link_latency=1us/);
  assert.match(page.answer, /What matters most is nic_bandwidth/);
  const dialogs = await tab.locator('dialog').evaluateAll((all) => all.map(({id}) => `#${id}`));
  assert.ok(dialogs.length < 700 && (await column('Status')).length <= 500);
  const links = new Set((await tab.content()).match(/#case-\d+/g));
  assert.deepEqual([...links].toSorted(), dialogs.toSorted());
});

test('a case that leaves a key alone shows what it ran with, or nothing if it did not run', async () => {
  const page = await openReport(sweepOf({cases: [
    {name: 'plain'}, {name: 'invalid', set: {'workload.parallel.tp': 3}},
    {name: 'stated', set: {'workload.attention_kernel': 'flash2', 'workload.parallel.dp': 2, 'workload.recompute': 'full'}},
  ]}));
  assert.deepEqual(await column('attention_kernel'), ['fused', '', 'flash2']);
  assert.deepEqual(await column('dp'), ['2', '', '2']);
  assert.equal(await section('Cases').locator('td.pinned').nth(1).evaluate(
      (cell) => getComputedStyle(cell, '::after').content), '"invalid"');
  assert.deepEqual(await column('recompute'), ['none', '', 'full']);
  assert.doesNotMatch(page.text + page.tips, /n\/a/);
});

test('a name stays text in the details', async () => {
  await openReport(sweepOf({cases: [{name: HOSTILE}, {name: 'slow', set: {'cluster.nic_bandwidth': '10Gb/s'}}]}));
  await tab.locator('.answer a').first().click();
  await detailsOf(HOSTILE);
  assert.deepEqual(troubles, []);
});

test('compare', async () => {
  const run = (setting) => storedRun('run.json', LLAMA, ...SHORT_STEP, '--set', setting);
  const results = ['50Gb/s', '100Gb/s', '50GB/s'].map((rate) => run(`cluster.nic_bandwidth=${rate}`));
  const pair = await openReport(['compare', results[0], results[2]]);
  assert.deepEqual(pair.sections, ['Where the time goes', 'Differences', 'Results']);
  assert.match(pair.answer, /50GB\/s takes [\d.]+% less time than .*50Gb\/s.*critical path.*data-parallel/);
  assert.match((await openReport(['compare', ...results])).answer, /fastest is nic_bandwidth=50GB\/s/);

  const mixed = await openReport(['compare', results[0], results[2], run('workload.model=llama3-8b')]);
  assert.match(mixed.answer, /2 kinds of work.*50GB\/s, model=llama3-70b takes [\d.]+% less time/);
  assert.doesNotMatch(mixed.answer, /llama3-8b/);
  assert.deepEqual(await column('nic_bandwidth'), ['50Gb/s', '50GB/s', '50GB/s']);
  assert.equal((await column('Against the first of its work'))[2], '');
});
