// Makes every kind of report, and uses it in Chromium as a reader would.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import {
  HOSTILE, HOSTILE_FILE, LLAMA, SHORT_STEP, column, hover, newPath, openReport, storedRun,
  sweepOf, tab, troubles, weft, write,
} from './harness.mjs';

const ALL_REDUCES = 'examples/calibration/h200_allreduce.csv';
const TRAINING_RUNS = 'examples/calibration/b200_simumax.csv';

const STEP = ['Where the time goes', 'Timeline', 'Links', 'Cluster', 'Transfers', 'Scenario'];
const MODEL = ['Where the time goes', 'Timeline', 'Memory', 'Links', 'Cluster', 'Transfers', 'Scenario'];
const RUNS = {
  'llama3-70b': MODEL,
  'llama3-405b-16k': MODEL,
  'inference': MODEL,
  'program': STEP,
  'aicb': STEP,
  'kineto': STEP,
  'benchmarks/moe': STEP,
  'collective': ['Timeline', 'Links', 'Cluster', 'Transfers', 'Scenario'],
  'flows': ['Flows', 'Timeline', 'Links', 'Cluster', 'Scenario'],
};
for (const [example, sections] of Object.entries(RUNS)) {
  test(`run: ${example}`, async () => {
    assert.deepEqual((await openReport(['run', `examples/${example}.yaml`])).sections, sections);
  });
}

test('run: packets', async () => {
  const page = await openReport(['run', 'examples/flows.yaml', '--backend', 'packet']);
  assert.deepEqual(page.sections, ['Flows', 'Packets', 'Timeline', 'Links', 'Cluster', 'Scenario']);
  // Four of the flows meet at one NIC.
  assert.match(page.answer, /deepest queue .* leaf0 -> node0\/nic0/);
});

test('run: Chakra traces', async () => {
  const prefix = newPath('trace');
  weft(['run', 'examples/program.yaml', '--dry-run', '--export-chakra', prefix]);
  const scenario = {cluster: {preset: 'h100', gpus: 8}, workload: {kind: 'chakra', prefix}};
  assert.deepEqual((await openReport(['run', write('chakra.json', scenario)])).sections, STEP);
});

test('score and calibrate: collectives', async () => {
  const scored = await openReport(['score', ALL_REDUCES]);
  assert.deepEqual(scored.sections,
                   ['Predicted against measured', 'Where the error lies', 'Bandwidth curves', 'Rows']);
  // Two of all the rows, errors by ranks and by size, and a curve for each of 2, 4 and 8 GPUs.
  assert.equal(scored.charts, 7);
  const fitted = await openReport(['calibrate', ALL_REDUCES, '--cluster', 'h200', '-o', newPath('fit.yaml')]);
  assert.ok(fitted.sections.includes('Parameters'));
  assert.equal((await column('Before the fit')).length, 69);
});

test('score and calibrate: training runs', async () => {
  const lines = fs.readFileSync(TRAINING_RUNS, 'utf8').split('\n').slice(0, 6);
  lines[3] = lines[3].replace(/^[^,]*/, `"${HOSTILE.replaceAll('"', '""')}"`);
  const table = write(`${HOSTILE_FILE}.csv`, `${lines.join('\n')}\n`);
  for (const words of [['score', table], ['calibrate', table, '-o', newPath(HOSTILE_FILE)]]) {
    const page = await openReport(words);
    assert.equal((await column('Row'))[0], HOSTILE);
    assert.ok(page.tips.includes(HOSTILE) && page.text.includes(HOSTILE_FILE));
  }
});

test('search', async () => {
  const page = await openReport(['search', LLAMA, ...SHORT_STEP, '--tp', '4,8', '--cp', '1', '--vp', '1']);
  assert.deepEqual(page.sections, ['Time against memory', 'Where the time goes', 'Layouts', 'The search']);
});

test('hostile names stay text', async () => {
  const ops = [{allocate: '1GiB', name: HOSTILE}, {compute: '1ms', name: HOSTILE},
               {all_reduce: '64MiB', group: HOSTILE, name: HOSTILE, stream: HOSTILE}];
  const workload = {kind: 'program', groups: {[HOSTILE]: ['0-7']}, programs: [{ranks: '0-7', name: HOSTILE, ops}]};
  const cluster = {preset: 'h100', gpus: 16};
  const jobs = (name) => ({cluster, jobs: [{name, gpus: 8, workload}, {name: 'other', gpus: 8, workload}]});
  const scenario = write(`${HOSTILE_FILE}.json`, jobs(HOSTILE));

  for (const words of [
    ['run', scenario, '--trace', newPath(`${HOSTILE_FILE}.json`)],
    ['compare', storedRun(HOSTILE_FILE, scenario), storedRun('b.json', write('b.json', jobs('plain')))],
    sweepOf({cases: [{name: HOSTILE_FILE, set: {'cluster.gpus': 32}}, {name: 'plain', set: {'cluster.gpus': 16}}],
             sweep: {'cluster.preset': ['h100', HOSTILE]}}, scenario),
  ]) {
    const page = await openReport(words);
    assert.ok(page.text.includes(HOSTILE) && page.text.includes(HOSTILE_FILE), words[0]);
    await hover('.bars canvas');
    assert.equal(await tab.locator('#tip:not([hidden])').count(), 1);
    assert.equal(await tab.locator('img').count(), 0);
    assert.deepEqual(troubles, []);
  }
});

const SERVICE = path.resolve('examples/serving-llama3-70b.yaml');
const FEW_REQUESTS = ['--set', 'workload.requests.count=200'];

test('run: a service with two pools', async () => {
  const page = await openReport(['run', 'examples/serving-deepseek-disaggregated.yaml']);
  assert.deepEqual(page.sections, [
    'Latencies', "Where a request's time goes", 'The prefill pool over time',
    'The decode pool over time', 'Timeline', "Where the GPUs' time goes", 'Scenario',
  ]);
});

test('search, sweep and compare: services', async () => {
  const search = await openReport(['search', SERVICE, ...FEW_REQUESTS]);
  assert.deepEqual(search.sections, ['Deployments', 'The frontier', "Where a request's time goes"]);

  const study = {sweep: {'workload.requests.rate': ['5/s', '20/s'], 'workload.parallel.tp': [2, 4]}};
  const sweep = await openReport([...sweepOf(study, SERVICE), ...FEW_REQUESTS]);
  assert.match(sweep.answer, /each GPU does the most/i);

  const runs = ['vllm', 'sglang'].map((engine) => storedRun(
      HOSTILE_FILE, SERVICE, ...FEW_REQUESTS, '--set', `workload.engine=${engine}`));
  assert.match((await openReport(['compare', ...runs])).answer, /engine=sglang has a mean TTFT/);
});
