// Remakes the pictures of docs/accuracy.md from charts on the pages of `weft score`.
// From the top of the tree, with the script that finds Chromium and installs Playwright:
//
//   test/browser/run.sh build/release/weft build/release/test/browser tools/refit/pictures.mjs DATA

import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import {createRequire} from 'node:module';
import os from 'node:os';
import path from 'node:path';
import {pathToFileURL} from 'node:url';

const {chromium} = createRequire(import.meta.url)('playwright-core');

const [weft, executablePath, data] = process.argv.slice(2);
if (!data) throw new Error('name the folder that holds collectives/ and training/');

const PANEL_WIDTH = 372;
const COLUMNS = 3;

/** @typedef {{table: string, chart: string, title?: string}} Panel `chart` is a part of its caption. */

/** @type {(table: string, chart: string) => Panel} A chart of a whole table, titled with its mean error. */
const overall = (table, chart) => ({table, chart, title: path.basename(table, '.csv')});
const NCCL = ['a100', 'h100', 'b200'].map((gpu) => `collectives/tables/${gpu}_nccl.csv`);

/** @type {Record<string, Panel[]>} */
const PICTURES = {
  'training-accuracy': [
    ...fs.readdirSync(path.join(data, 'training/runs')).map((name) => `training/runs/${name}`),
    ...['nanotron', 'torchtitan', 'nemo_long_context'].map((name) => `training/other_stacks/${name}.csv`),
  ].map((table) => overall(table, 'Time')),
  'collectives-one-node': [
    ...['h200_allreduce', 'tables/h200_trtllm', 'tables/h200_vllm'].map(
        (name) => overall(`collectives/${name}.csv`, 'Error in time')),
    ...NCCL.map((table) => overall(table, 'Error in time')),
    ...NCCL.map((table) => ({table, chart: 'all_reduce on 8 '})),
  ],
  'collectives-multi-node': [
    ['InfiniBand', 'all_reduce on 80 h100'],
    ['InfiniBand', 'all_gather on 80 h100'],
    ['InfiniBand', 'alltoall on 80 h100'],
    ['InfiniBand', 'sophia_n2_ar'],
    ['RoCE', 'oci_a100_n2_ar'],
    ['RoCE', 'all_gather on 16 h200'],
    ['NVL72', 'all_reduce on 128 gb200'],
    ['NVL72', 'all_reduce on 72 gb200'],
    ['EFA', 'all_reduce on 16 h100'],
  ].map(([network, chart]) => ({table: 'collectives/sweeps.csv', chart, network})),
};

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weft-'));
process.on('exit', () => fs.rmSync(scratch, {recursive: true}));
const browser = await chromium.launch({executablePath});
const tab = await browser.newPage({viewport: {width: 1200, height: 800}});

/**
 * @param {Panel & {network?: string}} panel
 * @returns {Promise<string>} its picture, as an element
 */
async function photograph({table, chart, title, network}) {
  const report = path.join(scratch, `${table.replaceAll('/', '-')}.html`);
  if (!fs.existsSync(report)) {
    // It exits with 1 if a row cannot be simulated, as one of grade C may not, and still writes the page.
    const {stderr} = spawnSync(weft, ['score', path.join(data, table), '--report', report], {maxBuffer: Infinity});
    if (!fs.existsSync(report)) throw new Error(String(stderr));
  }
  await tab.goto(pathToFileURL(report).href);
  const [error, rows] = await Promise.all(['Mean error', 'Rows'].map(
      (label) => tab.locator(`.figures div:has(dt:text-is("${label}")) dd`).allTextContents()));
  const figure = tab.locator('figure', {has: tab.locator('figcaption', {hasText: chart})}).first();
  const own = (await figure.locator('figcaption').textContent()).replace(/ \(.*/, '');
  const caption = title ? `${title}: ${error[0]}, ${rows[1]}` : [network, own].filter(Boolean).join(': ');
  await figure.evaluate((element, [text, width]) => {
    const unscored = [...element.querySelectorAll('.legend button')].find((key) => key.textContent === 'not scored');
    unscored?.click();
    unscored?.closest('.legend').remove();
    element.querySelector('figcaption').textContent = text;
    element.querySelector('.plot').style.height = '250px';
    element.style.cssText = `width: ${width}px; margin-top: 10px`;
    document.querySelector('main').prepend(element);
  }, [caption, PANEL_WIDTH]);
  const picture = await tab.locator('main > figure').screenshot();
  return `<img src="data:image/png;base64,${picture.toString('base64')}">`;
}

for (const [name, panels] of Object.entries(PICTURES)) {
  let images = '';
  for (const panel of panels) images += await photograph(panel);
  await tab.goto('about:blank');
  await tab.setContent(`<main style="display: inline-grid; grid-template-columns: repeat(${COLUMNS}, auto);
                                     align-items: end; gap: 14px; padding: 12px">${images}</main>`);
  await tab.locator('main').screenshot({path: `docs/images/${name}.png`});
}
await browser.close();
