// What every browser test shares: Weft, a scratch folder, and a tab of Chromium that notes trouble.
// run.sh starts a test, from the top of the tree, as: node NAME_test.mjs WEFT CHROMIUM

import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import {createRequire} from 'node:module';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';
import {pathToFileURL} from 'node:url';

// Unlike import, require looks in NODE_PATH, and so finds what run.sh installed.
const {chromium} = createRequire(import.meta.url)('playwright-core');

export const DESKTOP = 1200;
export const PHONE = 360;
export const LLAMA = path.resolve('examples/llama3-70b.yaml');
export const SHORT_STEP = ['--set', 'workload.global_batch=16'];
export const HOSTILE = `</script></title>"'><img src=x onerror=alert(1)>&amp;`;
/** The same for a file's name, which cannot hold a slash. */
export const HOSTILE_FILE = HOSTILE.replaceAll('/', '');

const [weftProgram, executablePath] = process.argv.slice(2);
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weft-'));
process.on('exit', () => fs.rmSync(scratch, {recursive: true, maxRetries: 5}));
export const browser = await chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
test.after(() => browser.close());
/** It has both a mouse and a touchscreen. */
export const tab = await (await browser.newContext({hasTouch: true})).newPage();

let reportUrl;
/** Script errors, console messages, dialogs and requests since the report was opened. */
export const troubles = [];
tab.on('pageerror', (error) => troubles.push(error.message));
// Malformed SVG and requests that the page's own policy blocks come as console messages.
tab.on('console', (message) => troubles.push(message.text()));
tab.on('request', (request) => {
  if (request.url() !== reportUrl) troubles.push(`request for ${request.url()}`);
});
tab.on('dialog', (dialog) => {
  troubles.push('dialog');
  return dialog.dismiss();
});

let files = 0;
/** @type {(name: string) => string} */
export const newPath = (name) => path.join(scratch, `${++files}-${name}`);

/**
 * @param {string} name
 * @param {string|object} content
 * @returns {string} the new file's path
 */
export function write(name, content) {
  const file = newPath(name);
  fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  return file;
}

/**
 * @param {string[]} words
 * @param {number} [status] with which it must exit
 * @returns {string} what it printed
 */
export function weft(words, status = 0) {
  const outcome = spawnSync(weftProgram, words, {encoding: 'utf8', maxBuffer: Infinity});
  assert.equal(outcome.status, status, outcome.stderr);
  return outcome.stdout;
}

/** @type {(name: string, ...words: string[]) => string} */
export const storedRun = (name, ...words) => write(name, weft(['run', ...words, '--json']));

/**
 * @param {object} study
 * @param {string} [scenario]
 * @returns {string[]} the words that sweep it
 */
export function sweepOf(study, scenario = LLAMA) {
  return ['sweep', write('study.json', {scenario, ...study}), '--out', newPath('out'),
          ...(scenario === LLAMA ? SHORT_STEP : [])];
}

/** Waits until the page has answered a scroll, a new size or a new theme. */
export const settle = () => tab.evaluate(() => new Promise((done) => {
  requestAnimationFrame(() => requestAnimationFrame(done));
}));

/** @param {number} width */
export async function resize(width) {
  await tab.setViewportSize({width, height: 800});
  await settle();
}

/** @param {string} heading a pattern */
export const sortBy = (heading) => tab.locator('th button', {hasText: new RegExp(heading)}).first().click();

/** @type {(heading: string) => Promise<string[]>} The texts of a sortable table's column. */
export const column = (heading) => tab.evaluate((wanted) => {
  const cell = [...document.querySelectorAll('th:has(button)')].find((th) => th.textContent === wanted);
  return [...cell.closest('table').tBodies[0].rows].map((row) => row.cells[cell.cellIndex].textContent);
}, heading);

/**
 * Scrolling hides a tip, and its event comes with the next frame, so that must pass first.
 * @param {string} selector
 */
export async function hover(selector) {
  const mark = tab.locator(selector).first();
  await mark.scrollIntoViewIfNeeded();
  await settle();
  await mark.hover();
}

/** @type {() => Promise<string|undefined>} The text of the tip, if one shows. */
export const tipText = () => tab.evaluate(() => document.querySelector('#tip:not([hidden])')?.innerText);

/**
 * Scrolls to a chart, and says where in the window Chart.js has drawn its points or bars.
 * @param {import('playwright-core').Locator} canvas
 * @returns {Promise<{series: string, x: number, y: number, point?: object, row?: number}[]>}
 */
export async function marksOn(canvas) {
  await canvas.evaluate((element) => element.scrollIntoView({block: 'center'}));
  await settle();
  return canvas.evaluate((element) => {
    const chart = Chart.getChart(element);
    const {left, top} = element.getBoundingClientRect();
    return chart.data.datasets.flatMap(({series, layer, data}, n) => data.flatMap((datum, i) => {
      if (datum === null) return [];
      const {x, y} = chart.getDatasetMeta(n).data[i].getCenterPoint();
      return {series: (series ?? layer).name, x: left + x, y: top + y, ...(series ? {point: datum.point} : {row: i})};
    }));
  });
}

/** Runs in the page. A mark counts only if it is drawn with a size, and a canvas if it is painted. */
function survey() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const painted = (canvas) => {
    const copy = new OffscreenCanvas(64, 64).getContext('2d');
    copy.drawImage(canvas, 0, 0, 64, 64);
    return copy.getImageData(0, 0, 64, 64).data.some(Boolean);
  };
  const drawn = (mark) => mark.getBoundingClientRect().width > 0 && (mark.tagName !== 'CANVAS' || painted(mark));
  const open = all('.chart').filter((chart) => !chart.closest('details:not([open])'));
  const texts = (value) => typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(texts);
  const words = document.createElement('div');
  words.append(...all('header, main').map((part) => part.cloneNode(true)));
  for (const script of all('script', words)) script.remove();
  return {
    sections: all('h2').map((heading) => heading.textContent),
    answer: document.querySelector('.answer').textContent,
    figures: all('.figures .value').length,
    charts: all('.chart').length,
    blankCharts: open.filter((chart) => !all('canvas, .mark, svg *', chart).some(drawn)).length,
    emptySections: all('section').filter((each) => !each.querySelector('.chart, td, pre, .controls')).length,
    foreignElements: all('img, iframe, [onerror], [src], :is(header, main) script:not([type="application/json"])').length,
    text: words.textContent,
    tips: [...all('[data-tip]').map((each) => each.dataset.tip),
           ...all('script[type="application/json"]').flatMap((each) => texts(JSON.parse(each.textContent)))].join('\n'),
  };
}

/**
 * Opens a report, and checks what must hold of every one.
 * @param {string} file
 * @returns {Promise<ReturnType<typeof survey>>}
 */
export async function openFile(file) {
  troubles.length = 0;
  reportUrl = pathToFileURL(file).href;
  await tab.setViewportSize({width: PHONE, height: 800});
  await tab.goto(reportUrl);
  await settle();
  const overflow = await tab.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `the page is ${overflow} pixels too wide for a phone`);
  const unanswered = await tab.locator('.table.scrolls:has(th button):not(:has(.pinned)) thead').allTextContents();
  assert.deepEqual(unanswered, [], 'a table that is too wide for a phone keeps its answer in view');
  await resize(DESKTOP);
  assert.deepEqual(troubles, []);
  const page = await tab.evaluate(survey);
  assert.ok(page.answer.length > 20 && page.figures > 0, 'the first screen answers');
  assert.ok(page.charts > 0);
  assert.deepEqual([page.blankCharts, page.emptySections, page.foreignElements], [0, 0, 0]);
  assert.doesNotMatch(page.text + page.tips, /\b(nan|inf)\b/);
  return page;
}

/**
 * @param {string[]} words
 * @param {number} [status]
 * @returns {string} the path of the command's report
 */
export function reportOf(words, status = 0) {
  const file = newPath('report.html');
  weft([...words, '--report', file], status);
  return file;
}

/**
 * Makes a report, and opens it at a desktop's width.
 * @param {string[]} words
 * @param {number} [status]
 * @returns {ReturnType<typeof openFile>}
 */
export const openReport = (words, status) => openFile(reportOf(words, status));
