// Uses charts and tables as a reader would, on a desktop and on a phone.

import assert from 'node:assert/strict';
import test from 'node:test';

import {
  DESKTOP, LLAMA, PHONE, SHORT_STEP, column, marksOn, newPath, openFile, openReport, reportOf, resize,
  settle, sortBy, sweepOf, tab, tipText, troubles, weft, write,
} from './harness.mjs';

const ALL_REDUCE = ['collective', 'all_reduce', '--cluster', 'h100', '--gpus', '8'];

const collective = reportOf(ALL_REDUCE);
const score = reportOf(['score', 'examples/calibration/h200_allreduce.csv']);
const runs = reportOf(['score', 'examples/calibration/b200_simumax.csv']);

/** @type {(caption: string) => import('playwright-core').Locator} */
const figure = (caption) => tab.locator('figure', {has: tab.locator('figcaption', {hasText: new RegExp(`^${caption}$`)})});
const place = () => tab.evaluate(() => location.hash);

/**
 * Opens a report at each width in turn.
 * @param {string} name
 * @param {string} file
 * @param {(width: number) => Promise<void>} use
 */
function atBothWidths(name, file, use) {
  for (const width of [DESKTOP, PHONE]) {
    test(`${name}, ${width} pixels wide`, async () => {
      await openFile(file);
      await resize(width);
      await use(width);
      assert.deepEqual(troubles, []);
    });
  }
}

/**
 * The tip at each spot. Events are sent from within the page: a real mouse takes a frame for each.
 * @param {{x: number, y: number}[]} spots
 * @returns {Promise<{title: string, rows: string[][], notes: string[]}[]>}
 */
const tipsAt = (spots) => tab.evaluate((all) => all.map(({x, y}) => {
  document.elementFromPoint(x, y).dispatchEvent(new PointerEvent('pointermove', {clientX: x, clientY: y, bubbles: true}));
  const tip = document.querySelector('#tip:not([hidden])');
  const {left, right, top, bottom} = tip.getBoundingClientRect();
  if (left < 0 || top < 0 || right > innerWidth || bottom > innerHeight) throw new Error('the tip leaves the window');
  return {
    title: tip.querySelector('b').textContent,
    rows: [...tip.querySelectorAll('.row')].map((row) => [...row.children].map((cell) => cell.textContent)),
    notes: [...tip.querySelectorAll(':scope > small')].map((note) => note.textContent),
  };
}), spots);

/** @type {(heading: string) => Promise<Record<string, string>[]>} The rows of the table with this heading. */
const tableWith = (heading) => tab.evaluate((wanted) => {
  const table = [...document.querySelectorAll('th')].find((th) => th.textContent === wanted).closest('table');
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  return [...table.tBodies[0].rows].map((row) => ({
    id: row.id, ...Object.fromEntries([...row.cells].map((cell, n) => [headings[n], cell.textContent])),
  }));
}, heading);

/** @type {(canvas: import('playwright-core').Locator, spot: {x: number, y: number}) => Promise<number[]>} */
const pixelAt = (canvas, spot) => canvas.evaluate((element, {x, y}) => {
  const {left, top, width} = element.getBoundingClientRect();
  const scale = element.width / width;
  const copy = new OffscreenCanvas(1, 1).getContext('2d');
  copy.drawImage(element, -Math.floor((x - left) * scale), -Math.floor((y - top) * scale));
  return [...copy.getImageData(0, 0, 1, 1).data];
}, spot);

/** @type {(canvas: import('playwright-core').Locator, axis: string) => Promise<string[]>} */
const ticksOf = (canvas, axis) => canvas.evaluate(
    (element, id) => Chart.getChart(element).scales[id].ticks.map(({label}) => label), axis);

atBothWidths('every marker lists every algorithm at its size, as the table has them', collective, async () => {
  const times = await tableWith('Fastest of all');
  const chosen = await tableWith('Would save');
  const marks = await marksOn(tab.locator('canvas').nth(1));
  const algorithms = Object.keys(times[0]).slice(2, -1);
  // 8 B to 8 GiB is 31 sizes. Each has a marker for every algorithm, and the choice under them.
  assert.equal(marks.length, 31 * (algorithms.length + 1));
  assert.ok(algorithms.length >= 12);
  for (const [n, tip] of (await tipsAt(marks)).entries()) {
    const size = Math.log2(marks[n].point.x / 8);
    assert.equal(tip.title, `size: ${times[size].Bytes}`);
    assert.deepEqual(tip.rows.map(([name, value]) => [name.split('/')[0], value]),
                     [[`chosen: ${chosen[size].Algorithm}`, chosen[size].Time],
                      ...algorithms.map((name) => [name, times[size][name]])]);
  }
  const {x, y} = marks.find(({point}) => point.x === 2 ** 30);
  await tab.mouse.move(x, y);
  assert.match(await tipText(), /^size: 1 GiB/);
  await tab.mouse.move(1, 1);
  assert.equal(await tipText(), undefined);
});

atBothWidths('every point of a scatter names its own row and error, however crowded', score, async () => {
  const rows = await tableWith('Predicted');
  const marks = await marksOn(figure('Error in time').locator('canvas'));
  assert.equal(marks.length, 69);
  for (const [n, tip] of (await tipsAt(marks)).entries()) {
    const row = rows.find(({id}) => `#${id}` === marks[n].point.link);
    assert.equal(tip.title, `size: ${row.Size}`);
    assert.equal(new Map(tip.rows).get(row.Row), row.Error);
  }
  // Where the algorithm changes, only the one that runs has a value.
  const curve = await marksOn(figure('all_reduce on 2 h200 GPUs').locator('canvas'));
  const measured = curve.filter(({series}) => series === 'measured');
  assert.equal(measured.length, 23);
  for (const [n, tip] of (await tipsAt(measured)).entries()) {
    const row = rows.find(({id}) => `#${id}` === measured[n].point.link);
    assert.deepEqual(tip.rows.map(([name]) => name), [`${row['Runs as']}: predicted`, 'measured']);
    assert.ok(tip.notes.includes(`error in time: ${row.Error}`));
  }
});

atBothWidths('a legend hides a series, and the axis then fits the rest', collective, async () => {
  const chart = tab.locator('.chart').nth(1);
  const canvas = chart.locator('canvas');
  const key = chart.getByRole('button', {name: 'one_shot'});
  /** @type {(marks: any[]) => any} */
  const lastOfRing = (marks) => marks.findLast(({series}) => series === 'ring');
  const before = await marksOn(canvas);

  await key.click();
  assert.equal(await key.getAttribute('aria-pressed'), 'false');
  const after = await marksOn(canvas);
  assert.equal(after.length, before.length - 31);
  // It was by far the slowest at 8 GiB, so the others now reach higher.
  assert.ok(lastOfRing(after).y < lastOfRing(before).y - 5);
  const [tip] = await tipsAt([lastOfRing(after)]);
  assert.ok(tip.rows.length > 10 && !tip.rows.some(([name]) => name.startsWith('one_shot')));

  await key.press('Enter');
  assert.deepEqual(await marksOn(canvas), before);
});

atBothWidths('a bar lists its parts, stands by its label, and loses a part that is hidden', runs, async () => {
  const chart = tab.locator('.chart:has(.bars)').last();
  const canvas = chart.locator('canvas');
  const rows = await tableWith('Predicted');
  const marks = (await marksOn(canvas)).filter(({series, y}) => series === 'compute' && y > 0 && y < 800);
  assert.ok(marks.length > 10);
  const amounts = await chart.locator('.amount').evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  const tips = await tipsAt(marks);
  for (const [n, {row, y}] of marks.entries()) {
    assert.equal(tips[n].title, rows[row].Row);
    const total = tips[n].rows.reduce((sum, [, share]) => sum + (parseFloat(share) || 0), 0);
    assert.ok(Math.abs(total - 100) < 0.5, `the parts make ${total}%`);
    assert.ok(y > amounts[row].top && y < amounts[row].bottom);
  }

  const amount = chart.locator('.amount').nth(marks[0].row);
  assert.equal(await amount.textContent(), rows[marks[0].row].Predicted);
  await chart.getByRole('button', {name: 'compute'}).click();
  const compute = parseFloat(new Map(tips[0].rows).get('compute'));
  assert.ok(Math.abs(parseFloat(await amount.textContent()) + compute - 100) < 0.11);
  assert.ok(!(await marksOn(canvas)).some(({series}) => series === 'compute'));
});

atBothWidths('a click leads to the row, and a finger first shows the tip', runs, async () => {
  const canvas = figure('Error in time').locator('canvas');
  const byError = async () => (await marksOn(canvas)).toSorted((a, b) => a.y - b.y);
  const [highest] = await byError();
  await tab.touchscreen.tap(highest.x, highest.y);
  assert.ok((await tipText()).includes(highest.point.name));
  assert.equal(await place(), '');
  await tab.touchscreen.tap(highest.x, highest.y);
  assert.equal(await tab.locator('tr:target td').first().textContent(), highest.point.name);

  const [, next] = await byError();
  await tab.mouse.click(next.x, next.y);
  await settle();
  const cell = tab.locator('tr:target td').first();
  assert.equal(await cell.textContent(), next.point.name);
  assert.ok(await cell.evaluate((element) => {
    const {x, y} = element.getBoundingClientRect();
    return document.elementFromPoint(x + 5, y + 5) === element;
  }), 'the row is in view');
});

atBothWidths('charts follow the theme, and are printed light', runs, async () => {
  const canvas = tab.locator('.bars canvas').last();
  const bar = async () => {
    const marks = (await marksOn(canvas)).filter(({series}) => series === 'compute');
    return pixelAt(canvas, marks[20]);
  };
  const paper = () => tab.evaluate(() => getComputedStyle(document.body).backgroundColor);
  // These are --blue and --paper of style.css.
  const light = [[0x00, 0x72, 0xb2, 255], 'rgb(255, 255, 255)'];
  assert.deepEqual([await bar(), await paper()], light);
  await tab.emulateMedia({colorScheme: 'dark'});
  assert.deepEqual([await bar(), await paper()], [[0x1f, 0x7f, 0xc0, 255], 'rgb(20, 23, 28)']);
  await tab.emulateMedia({media: 'print'});
  assert.deepEqual([await bar(), await paper()], light);
  await tab.emulateMedia({media: 'screen', colorScheme: 'light'});
});

test('a chart is redrawn at its new size, has a label and round ticks, and gives its series shapes', async () => {
  await openFile(collective);
  const chart = tab.getByRole('img', {name: /^Chart of time by size, for chosen, ring, tree/});
  for (const width of [700, PHONE]) {
    await resize(width);
    // The page's margins are 14 pixels each.
    assert.equal(await chart.evaluate((canvas) => Chart.getChart(canvas).width), width - 28);
  }
  assert.deepEqual(await ticksOf(chart, 'x'), ['1 KiB', '1 MiB', '1 GiB']);
  assert.deepEqual(await ticksOf(chart, 'y'), ['10 µs', '100 µs', '1 ms', '10 ms', '100 ms']);
  const looks = await chart.evaluate((canvas) => Chart.getChart(canvas).data.datasets.map(
      ({pointStyle, pointRotation, borderColor}) => [`${pointStyle} ${pointRotation}`, borderColor]));
  assert.equal(new Set(looks.map(String)).size, looks.length);
  for (let n = 1; n < looks.length; ++n) assert.notEqual(looks[n][0], looks[n - 1][0]);
});

test('a lone point lies within its axes', async () => {
  await openReport(['score', write('one.csv', 'collective,gpu,nodes,gpus_per_node,bytes,time_us\nall_reduce,h100,1,8,1024,20\n')]);
  for (const canvas of await tab.locator('.plot canvas').all()) {
    const marks = await marksOn(canvas);
    assert.ok(marks.length > 0);
    for (const mark of marks.filter(({series}) => series !== 'measured')) assert.ok((await pixelAt(canvas, mark))[3] > 0);
  }
});

test('curves without markers are all read at the time under the pointer', async () => {
  await openReport(['run', LLAMA, ...SHORT_STEP]);
  const canvas = figure('Over the step').locator('canvas');
  assert.deepEqual(await ticksOf(canvas, 'y'), ['0', '20 GiB', '40 GiB', '60 GiB', '80 GiB']);
  const marks = await marksOn(canvas);
  const peak = marks.filter(({series}) => series === 'stage 0').reduce((a, b) => b.point.y > a.point.y ? b : a);
  const [{rows}] = await tipsAt([peak]);
  assert.deepEqual(rows.map(([name]) => name), ['stage 0', 'stage 1', 'stage 2', 'stage 3']);
  assert.equal(rows[0][1], await figure('At the peak').locator('.amount').first().textContent());
});

test('a point without a value stands above the others, and one that does not fit is hollow', async () => {
  await openReport(sweepOf({sweep: {'workload.parallel.tp': [3, 4, 8]}}));
  let canvas = tab.locator('.plot canvas').first();
  const marks = await marksOn(canvas);
  const invalid = marks.find(({point}) => point.y === null);
  assert.ok(marks.every(({point, y}) => point.y === null || y > invalid.y + 10));
  assert.ok((await pixelAt(canvas, invalid))[3] > 0, 'it is drawn');
  assert.equal((await tipsAt([invalid]))[0].rows[0][1], 'no value');

  await openReport(['search', LLAMA, ...SHORT_STEP, '--set', 'workload.parallel.tp=4', '--tp', '8', '--pp', '4',
                    '--cp', '1', '--vp', '1']);
  canvas = tab.locator('.plot canvas');
  const own = (await marksOn(canvas)).find(({series}) => series === "the scenario's own");
  assert.deepEqual(await pixelAt(canvas, own), [255, 255, 255, 255]);
  assert.match((await tipsAt([own]))[0].rows[0][0], /\(does not fit\)$/);
});

test('a chart that is folded away is drawn when it is opened', async () => {
  // Seven sizes of cluster make seven curves, of which six are open.
  const lines = [2, 3, 4, 5, 6, 7, 8].flatMap((gpus) => [1, 2].map((n) => `g${gpus},all_reduce,h100,1,${gpus},${n << 20},40\n`));
  await openReport(['score', write('sweeps.csv', `source_id,collective,gpu,nodes,gpus_per_node,bytes,time_us\n${lines.join('')}`)]);
  await tab.getByText('1 more curve').click();
  const marks = await marksOn(tab.locator('details canvas'));
  assert.equal(marks.filter(({series}) => series === 'measured').length, 2);
  assert.deepEqual(troubles, []);
});

test('on a phone a table shows its answer, and keeps its first column as it scrolls', async () => {
  for (const [file, answer] of [[score, 'Error'], [runs, 'Error'], [collective, 'Time']]) {
    await openFile(file);
    await resize(PHONE);
    const table = tab.locator('section > .table', {has: tab.getByRole('button', {name: answer, exact: true})});
    /** The headings whose cells in the first row are wholly uncovered. */
    const inView = () => table.evaluate((element) => [...element.querySelector('tbody tr').cells].filter((cell) => {
      const {left, right, top} = cell.getBoundingClientRect();
      return [left + 3, right - 3].every((x) => cell.contains(document.elementFromPoint(x, top + 5)));
    }).map((cell) => element.querySelectorAll('th')[cell.cellIndex].textContent));
    const headings = await table.locator('th').allTextContents();
    await table.evaluate((element) => element.scrollIntoView());
    const first = await inView();
    assert.ok(first.includes(headings[0]) && first.includes(answer) && !first.includes(headings.at(-1)), String(first));
    await table.evaluate((element) => element.scrollTo(element.scrollWidth, 0));
    const last = await inView();
    assert.ok([headings[0], answer, headings.at(-1)].every((heading) => last.includes(heading)), String(last));
  }
});

test('a click sorts by value, not by text, and another reverses', async () => {
  await openReport([...ALL_REDUCE, '-b', '512', '-e', '2G', '-f', '64']);
  const rising = ['512 B', '32 KiB', '2 MiB', '128 MiB'];
  await sortBy('Size');
  assert.deepEqual(await column('Size'), rising);
  await sortBy('Size');
  assert.deepEqual(await column('Size'), rising.toReversed());
  await sortBy('Time');
  assert.deepEqual(await column('Size'), rising);
  assert.deepEqual(troubles, []);
});

test("a collective's page has the terminal's crossovers and refusals, asked for or not", async () => {
  const compared = newPath('all.html');
  const printed = weft([...ALL_REDUCE, '--algorithm', 'all', '--report', compared]);
  const lines = (pattern) => [...printed.matchAll(pattern)].map((match) => match.slice(1));
  const crossovers = lines(/^# crossover: (\w+) overtakes (\w+) at (.*)$/gm);
  const refusals = lines(/^# (\w+) cannot run: (.*)$/gm);
  assert.ok(crossovers.length > 1 && refusals.length > 1);
  for (const file of [compared, collective]) {
    const page = await openFile(file);
    assert.deepEqual((await tableWith('Overtakes')).map((row) => [row.Fastest, row.Overtakes, row.From]), crossovers);
    assert.deepEqual((await tableWith('Why')).map((row) => [row.Algorithm, row.Why]), refusals);
    assert.ok(page.answer.includes(`From ${crossovers.at(-1)[2]}, ${crossovers.at(-1)[0]} is the fastest`));
  }
});
