// Uses a run's page as a reader would: its timeline, its picture of the cluster and its charts.

import assert from 'node:assert/strict';
import test from 'node:test';
import {pathToFileURL} from 'node:url';

import {
  DESKTOP, HOSTILE, LLAMA, PHONE, SHORT_STEP, hover, marksOn, newPath, openFile, openReport, reportOf, resize,
  settle, tab, tipText, troubles, weft, write,
} from './harness.mjs';

const canvas = tab.locator('.timeline canvas');
/** @type {(action: string) => Promise<void>} */
const press = (action) => tab.click(`[data-does="${action}"]`);

/**
 * @param {string} file
 * @param {number} width
 */
async function openTimeline(file, width) {
  const page = await openFile(file);
  await resize(width);
  await tab.waitForSelector('.timeline .frame:not([aria-busy])');
  await canvas.evaluate((element) => element.scrollIntoView({block: 'center'}));
  return page;
}

/**
 * The timeline's view in milliseconds, and where moments and lanes are in the window.
 * @returns {Promise<{from: number, to: number, x: (ms: number) => number, y: (label: string) => number}>}
 */
async function view() {
  await settle();
  const {from, to, left, width, lanes} = await canvas.evaluate((element) => {
    const {x, y} = Chart.getChart(element).scales;
    const box = element.getBoundingClientRect();
    return {from: x.min / 1e9, to: x.max / 1e9, left: box.left + x.left, width: x.width,
            lanes: y.ticks.map(({label, value}) => [label, box.top + y.getPixelForValue(value)])};
  });
  return {from, to, x: (ms) => left + width * (ms - from) / (to - from),
          y: (label) => lanes.find(([name]) => name === label)[1]};
}

/** @type {(from: number, to: number) => Promise<void>} To within a pixel of a phone. */
async function assertView(from, to) {
  const seen = await view();
  assert.ok(Math.abs(seen.from - from) + Math.abs(seen.to - to) < (to - from) / 100,
            `the view is ${seen.from} to ${seen.to}, not ${from} to ${to}`);
}

/** @type {(width: number, x: number, y: number) => Promise<string|undefined>} By finger on a phone. */
async function tipAt(width, x, y) {
  await (width === PHONE ? tab.touchscreen.tap(x, y) : tab.mouse.move(x, y));
  return (await tipText())?.replaceAll(/\s+/g, ' ');
}

/** @type {(width: number, lane: string, ms: number, below?: number) => Promise<string|undefined>} */
async function tipOn(width, lane, ms, below = 0) {
  const {x, y} = await view();
  return tipAt(width, x(ms), y(lane) + below);
}

/** @type {(y: number, ...strokes: [number, number][]) => Promise<void>} Each finger goes from one x to another. */
async function swipe(y, ...strokes) {
  const device = await tab.context().newCDPSession(tab);
  for (const share of [0, 0.5, 1]) {
    const touchPoints = strokes.map(([from, to], id) => ({id, x: from + share * (to - from), y}));
    await device.send('Input.dispatchTouchEvent', {type: share === 0 ? 'touchStart' : 'touchMove', touchPoints});
  }
  await device.send('Input.dispatchTouchEvent', {type: 'touchEnd', touchPoints: []});
  await device.detach();
}

// Its first lines draw its 6.5 ms.
const program = reportOf(['run', 'test/perfetto/program.yaml']);
const training = reportOf(['run', LLAMA, ...SHORT_STEP]);
const uplinks = reportOf(['run', 'test/perfetto/uplinks.yaml']);

for (const width of [DESKTOP, PHONE]) {
  test(`the timeline gives each mark's details, zooms and pans, at ${width} pixels`, async () => {
    await openTimeline(program, width);
    assert.match(await tipOn(width, 'rank 0', 2.5), /^produce on rank 0, compute start 2 ms duration 1 ms/);
    assert.match(await tipOn(width, 'world', 5.5), /^all_reduce on rank 0, world start 4.5 ms duration 2 ms bytes 95.37 MiB/);
    assert.match(await tipOn(width, 'critical path', 4.25), /^use on rank 1, critical path start 4 ms duration 500 µs/);
    assert.equal(await tipOn(width, 'rank 1', 0.5), undefined, 'it waits');

    await press('in');
    await assertView(1.625, 4.875);
    await press('later');
    await assertView(2.4375, 5.6875);
    assert.equal(await tab.textContent('.controls output'), '2.438 ms to 5.688 ms');
    assert.match(await tipOn(width, 'rank 1', 4.25), /^use on rank 1, compute start 4 ms/);
    await press('out');
    await assertView(0, 6.5);

    await tab.focus('.timeline .frame');
    for (const key of ['+', '+', 'ArrowLeft']) await tab.keyboard.press(key);
    await assertView(2.03125, 3.65625);
    await tab.keyboard.press('0');
    await assertView(0, 6.5);

    // Twice as large, about 2 ms. Then 3 ms is dragged to where 2 ms was.
    let {x, y} = await view();
    if (width === PHONE) {
      await swipe(y('rank 0'), [x(1), x(0)], [x(3), x(4)]);
    } else {
      await tab.mouse.move(x(2), y('rank 0'));
      await tab.keyboard.down('Control');
      await tab.mouse.wheel(0, -120);
      await tab.keyboard.up('Control');
    }
    await assertView(1, 4.25);
    ({x, y} = await view());
    if (width === PHONE) {
      await swipe(y('rank 0'), [x(3), x(2)]);
    } else {
      await tab.mouse.move(x(3), y('rank 0'));
      await tab.mouse.down();
      await tab.mouse.move(x(2), y('rank 0'), {steps: 3});
      await tab.mouse.up();
    }
    await assertView(2, 5.25);
    await resize(width + 30);
    await tab.mouse.wheel(0, -40);
    await assertView(2, 5.25);
    await press('reset');
    await assertView(0, 6.5);

    await tab.locator('.timeline .legend button', {hasText: 'compute'}).click();
    assert.equal(await tipOn(width, 'rank 0', 2.5), undefined, 'the legend hides it');
    assert.deepEqual(troubles, []);
  });

  test(`zooming into a pass shows its kernels, at ${width} pixels`, async () => {
    await openTimeline(training, width);
    // Each stage begins the first micro-batch, of about 100 ms, when the one before has ended it.
    for (const stage of [0, 3]) {
      assert.match(await tipOn(width, `stage ${stage}`, 100 * stage + 50, 8), new RegExp(`^forward 0 on stage ${stage}`));
    }
    assert.match(await tipOn(width, 'tp', 50), /^Several slices on stage 0, tp start .* duration .* tp transfers/);
    const {x, y} = await view();
    for (let i = 0; i < 4; ++i) await tab.mouse.dblclick(x(50), y('stage 0'));
    const {from, to} = await view();
    assert.ok(from > 30 && to < 70);
    assert.match(await tipOn(width, 'stage 0', 50, -8), /^forward 0 on/);
    // Kernels and transfers take turns, so each moment has one of them.
    const tips = [];
    for (const ms of [49, 49.5, 50, 50.5, 51]) tips.push(await tipOn(width, 'stage 0', ms, 8), await tipOn(width, 'tp', ms));
    assert.match(tips.join('\n'), /^(?!Several).* on stage 0, compute .* micro batch 0 layer \d+/m);
    assert.match(tips.join('\n'), /^(all_gather|reduce_scatter) .* on stage 0, tp .* algorithm ring/m);
    assert.deepEqual(troubles, []);
  });

  test(`the cluster fits the window, and is coloured by load, at ${width} pixels`, async () => {
    await openFile(uplinks);
    await resize(width);
    const box = await tab.locator('svg.fabric').boundingBox();
    assert.ok(box.x + box.width <= width);
    const wire = (leaf) => tab.locator(`.wire[data-tip^="${leaf} to spine"]`);
    const strokes = () => Promise.all(['leaf0', 'leaf1', 'leaf2'].map(
        (leaf) => wire(leaf).evaluate((path) => getComputedStyle(path).stroke)));
    assert.equal(new Set(await strokes()).size, 1, 'the cables are alike');
    assert.ok(!await tab.isVisible('.of-load'));

    await tab.getByLabel('Colour by load').check();
    // The uplinks are busy for 3, 2 and 1 of the 3 ms, so the first has the scale's last colour.
    assert.equal(new Set(await strokes()).size, 3);
    assert.equal((await strokes())[0], await tab.locator('.of-load li', {hasText: '100%'}).locator('i').evaluate(
        (swatch) => getComputedStyle(swatch).backgroundColor));
    await wire('leaf2').scrollIntoViewIfNeeded();
    await settle();
    const {x, y, width: across, height} = await wire('leaf2').boundingBox();
    assert.equal(await tipAt(width, x + across / 2, y + height / 2),
                 'leaf2 to spine0: 1 x 400 Gb/s busiest link spine-group0 -> leaf2: 33.3% mean use, 50% peak ' +
                 'its links carried 47.68 MiB, both ways together');
    assert.deepEqual(troubles, []);
  });
}

test('the cluster follows a preference for dark, on the page and in a file of its own', async () => {
  const file = newPath('fabric.svg');
  weft(['topology', '--cluster', 'h100', '--gpus', '4096', '--svg', file]);
  for (const address of [uplinks, file]) {
    await resize(PHONE);
    await tab.goto(pathToFileURL(address).href);
    for (const [colorScheme, expected] of [['dark', [false, false, true]], ['light', [true, true, false]]]) {
      await tab.emulateMedia({colorScheme});
      assert.deepEqual(await tab.evaluate(() => ['.paper', '.box', '.box + text'].map(
          (part) => Number(getComputedStyle(document.querySelector(part)).fill.match(/\d+/)[0]) > 128)), expected);
    }
    assert.ok(await tab.evaluate(() => document.querySelector('.paper').getBoundingClientRect().right <= innerWidth + 1));
  }
});

test('a step whose trace is too large is drawn to its end, and the page says what it lacks', async () => {
  const ops = [{repeat: 520_000, ops: [{compute: '1us', name: 'tick'}]}, {compute: '100ms', name: 'last'}];
  const scenario = {cluster: {preset: 'ideal', gpus: 1}, workload: {kind: 'program', programs: [{ranks: 0, ops}]}};
  const page = await openTimeline(reportOf(['run', write('long.json', scenario)]), DESKTOP);
  assert.match(page.text, /holds only the first 4\d\d(\.\d)? ms of 620 ms.*--trace step.pftrace/);
  assert.match(await tipOn(DESKTOP, 'rank 0', 100), /^Several slices .* longest is tick/);
  assert.match(await tipOn(DESKTOP, 'rank 0', 510), /^Several slices/);
  assert.match(await tipOn(DESKTOP, 'rank 0', 600), /^last on rank 0, compute start 520 ms duration 100 ms/);
});

test('hostile names stay text on the timeline', async () => {
  const programs = [{ranks: 0, ops: [{compute: '1ms', name: HOSTILE}]}];
  const scenario = {cluster: {preset: 'ideal', gpus: 1}, workload: {kind: 'program', programs}};
  await openTimeline(reportOf(['run', write('hostile.json', scenario)]), DESKTOP);
  assert.ok((await tipOn(DESKTOP, 'rank 0', 0.5)).startsWith(HOSTILE));
  assert.deepEqual(troubles, []);
});

/** @type {(width: number, title: string) => Promise<string|undefined>} The tip at a chart's hundredth point. */
async function tipOfChart(width, title) {
  await resize(width);
  const {x, y} = (await marksOn(tab.locator('figure', {hasText: title}).locator('canvas')))[100];
  return tipAt(width, x, y);
}

test('memory is held against the room for tensors, and a tip lists every stage', async () => {
  const page = await openReport(['run', LLAMA, '--set', 'workload.micro_batch=4', '--set', 'workload.global_batch=32']);
  const room = Number(page.text.match(/Of its 80 GiB, .* leave room for (7\d\.\d+) GiB of tensors/)[1]);
  const amounts = await tab.locator('figure', {hasText: 'At the peak'}).locator('.amount').allTextContents();
  const over = amounts.map((text) => Number(text.match(/([\d.]+) GiB/)[1]) > room);
  assert.deepEqual(new Set(over), new Set([true, false]));
  assert.deepEqual(amounts.map((text) => text.includes('more than the room')), over);
  for (const width of [DESKTOP, PHONE]) assert.match(await tipOfChart(width, 'Over the step'), /(stage \d [\d.]+ GiB ?){4}/);
});

test('a peak that is below the memory and above the room is said not to fit, alone or as a job', async () => {
  const workload = {kind: 'training', model: 'llama3-70b', seq_length: 8192, global_batch: 16, parallel: {tp: 8, pp: 4}};
  const setting = {cluster: {preset: 'h100', gpus: 72}, compute: {memory: '50GiB'}};
  const jobs = [{name: 'large', gpus: 64, workload},
                {name: 'small', gpus: 8, workload: {kind: 'collective', op: 'all_reduce', size: '1GB'}}];
  for (const [scenario, subject] of [[{workload: {...workload, gpus: 64}}, 'This layout'], [{jobs}, 'The job large']]) {
    const page = await openReport(['run', write('tight.json', {...setting, ...scenario})]);
    assert.ok(page.answer.startsWith(`${subject} does not fit in memory.`));
    const card = await tab.locator('.figures .bad').textContent();
    const [peak, room] = card.match(/^Peak memory([\d.]+) GiBmore than the ([\d.]+) GiB that/).slice(1).map(Number);
    assert.ok(room < peak && peak < 50, card);
  }
  assert.ok((await view()).y('small') > 0, "a job's only program has a lane with the job's name");
});

test('queues and links answer the pointer', async () => {
  await openReport(['run', 'examples/flows.yaml', '--backend', 'packet']);
  const queues = tab.locator('figure', {hasText: 'The deepest queues over time'}).locator('canvas');
  await marksOn(queues);
  // Its peak is just under 1 MiB, and its axis goes beyond that.
  assert.equal(await queues.evaluate((element) => Chart.getChart(element).scales.y.ticks.at(-1).label), '1,200 KiB');
  for (const width of [DESKTOP, PHONE]) {
    // Four of the flows meet at one NIC, and keep it busy to the end.
    assert.match(await tipOfChart(width, 'The deepest queues over time'), /leaf0 -> node0\/nic0 \d+ KiB .*node6\/nic0/);
    await hover('.cells [data-tip^="leaf0 -> node0/nic0"]');
    assert.match(await tipText(), /100% mean, 100% peak, of 50 GB\/s/);
  }
});
