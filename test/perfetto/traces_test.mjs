// Loads each format of trace in Perfetto's engine, and asks what a viewer would show.
// usage: node traces_test.mjs WEFT AWKWARD_TRACE

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';
import {fileURLToPath} from 'node:url';

import {loadTrace} from './engine.mjs';

const [weft, awkwardTrace] = process.argv.slice(2);
const engine = process.env.WEFT_PERFETTO_DIR;
const formats = ['pftrace', 'json', 'json.gz'];

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weft-'));
process.on('exit', () => fs.rmSync(scratch, {recursive: true}));

const SLICES = `select printf('%s %d+%d depth %d', name, ts, dur, depth) from slice order by 1`;
const ARROWS = `select tail.name || ' > ' || head.name from flow
                join slice tail on tail.id = slice_out join slice head on head.id = slice_in
                order by 1`;
const SAMPLES = `select printf('%s %d %g', trim(name), ts, value) from counter
                 join counter_track on counter_track.id = track_id order by 1`;

/** Loads a trace, and checks for the damage that the engine accepts without complaint. */
async function loadSound(file) {
  const trace = await loadTrace(engine, file);
  const complaints = `select name from stats where value > 0
                      and (severity != 'info' or name glob '*error*' or name glob 'flow_*'
                           or name = 'misplaced_end_event')`;
  assert.deepEqual(trace.texts(complaints), []);
  assert.equal(trace.count('slice where dur < 0'), 0, 'unfinished slices');
  assert.equal(trace.count('slice where name is null'), 0, 'nameless slices');
  assert.equal(trace.count(`slice child join slice parent on parent.id = child.parent_id
                            where child.ts + child.dur > parent.ts + parent.dur`),
               0, 'slices that outlast their parents');
  return trace;
}

/** Runs one of the scenarios in this folder, and loads its trace. */
async function simulate(scenario, format, ...options) {
  const file = path.join(scratch, `${scenario}.${format}`);
  const input = fileURLToPath(new URL(`${scenario}.yaml`, import.meta.url));
  const output = execFileSync(weft, ['run', input, '--json', '--trace', file, ...options]);
  return {result: JSON.parse(output), trace: await loadSound(file)};
}

/** The slices of one process, as "name from-to" in milliseconds. */
function slicesOf(trace, process) {
  return trace.texts(`select printf('%s %g-%g', slice.name, ts / 1e6, (ts + dur) / 1e6) from slice
                      join thread_track on thread_track.id = track_id
                      join thread using (utid) join process using (upid)
                      where process.name glob '${process}*' order by ts, depth`).join(', ');
}

for (const format of formats) {
  test(`simultaneous and empty slices nest, and keep their arrows, in .${format}`, async () => {
    const file = path.join(scratch, `awkward.${format}`);
    execFileSync(awkwardTrace, [file]);
    const trace = await loadSound(file);

    assert.deepEqual(trace.texts(SLICES), [
      'a\\"b\n\ufffd 2001+1 depth 0',
      'child 1000+1000 depth 1',
      'empty 1000+0 depth 1',
      'empty head 1000+0 depth 0',
      'first 0+1000 depth 0',
      'parent 1000+1000 depth 0',
      'relay 1000+1000 depth 0',
      'short 2001+0 depth 0',
      'tail 3000+1000 depth 0',
      'wait 0+1000 depth 0',
    ]);
    assert.deepEqual(trace.texts(ARROWS), ['empty > empty head', 'parent > relay', 'relay > short']);
    assert.deepEqual(trace.texts(SAMPLES), ['link use 0 0.5', 'link use 2000 1']);
    assert.deepEqual(
        trace.texts(`select process.name || ': ' || thread.name from thread_track
                     join thread using (utid) join process using (upid) order by tid`),
        ['receiver: in', 'sender "é": out']);
    assert.deepEqual(
        trace.texts(`select substr(key, instr(key, '.') + 1) || '=' || display_value
                     from slice join args using (arg_set_id) where category = 'kind' order by 1`),
        ['bytes=1099511627776', 'group=tp', 'share=0.25']);
  });

  test(`a program's trace is the one drawn in program.yaml, in .${format}`, async () => {
    const {result, trace} = await simulate('program', format);
    assert.equal(slicesOf(trace, 'rank 0'),
                 'round 0-2, produce 0-1, send 1-2, round 2-4, produce 2-3, send 3-4, ' +
                     'wait for rank 1 4-4.5, all_reduce 4.5-6.5');
    assert.equal(slicesOf(trace, 'rank 1'),
                 'wait for rank 0 0-1, receive 1-2, use 2-2.5, wait for rank 0 2.5-3, ' +
                     'receive 3-4, use 4-4.5, all_reduce 4.5-6.5');
    assert.equal(slicesOf(trace, 'critical path'),
                 'produce 0-1, send 1-2, produce 2-3, send 3-4, use 4-4.5, all_reduce 4.5-6.5');
    assert.equal(trace.count('slice'), 8 + 7 + 6);
    assert.equal(result.stats.trace_slices, 8 + 7 + 6);
    assert.deepEqual(trace.texts(ARROWS), ['send > receive', 'send > receive']);
  });

  test(`links between switches show the loads drawn in uplinks.yaml, in .${format}`, async () => {
    const {trace} = await simulate('uplinks', format);
    assert.deepEqual(
        trace.texts(`select printf('%s %g at %g', trim(track.name), value, ts / 1e6) from counter
                     join process_counter_track track on track.id = track_id
                     join process using (upid)
                     where process.name = 'busiest links between switches' order by track.name, ts`),
        ['leaf0 -> spine-group0 (%) 100 at 0', 'leaf0 -> spine-group0 (%) 0 at 3',
         'spine-group0 -> leaf1 (%) 50 at 0', 'spine-group0 -> leaf1 (%) 100 at 2',
         'spine-group0 -> leaf1 (%) 0 at 3',
         'spine-group0 -> leaf2 (%) 50 at 0', 'spine-group0 -> leaf2 (%) 0 at 2']);
  });

  test(`a window cuts slices, counters and arrows, in .${format}`, async () => {
    const {trace} = await simulate('program', format, '--trace-window', '1.5ms:3.5ms');
    assert.equal(slicesOf(trace, 'rank 0'),
                 'round 1.5-2, send 1.5-2, round 2-3.5, produce 2-3, send 3-3.5');
    assert.equal(trace.count('slice'), 5 + 4 + 3);
    // The first send began before the window, and was filling rank 0's link as it opened.
    assert.deepEqual(trace.texts(ARROWS), ['send > receive']);
    assert.deepEqual(
        trace.texts(`select printf('%g%% at %g', value, ts / 1e6) from counter
                     join process_counter_track track on track.id = track_id
                     join process using (upid)
                     where process.name glob 'rank 0*' and track.name glob 'NIC out*' order by ts`),
        ['100% at 1.5', '0% at 2', '100% at 3']);
  });
}

test('a training step is whole, and the same in every format', async () => {
  const contents = [];
  for (const format of formats) {
    const {result, trace} = await simulate('training', format);
    assert.equal(trace.count('slice'), result.stats.trace_slices);
    assert.equal(trace.count(`process where name glob 'rank *'`), 4, 'one rank of each stage');
    // Each of 8 micro-batches goes forward and backward through 4 stages, and so over 3 gaps.
    assert.equal(trace.count(`slice where category = 'pass' and depth = 0
                              and (name glob 'forward*' or name glob 'backward*')`), 8 * 2 * 4);
    assert.equal(trace.count('flow'), 8 * 2 * 3);
    assert.ok(trace.count('counter where value > 0') > 0);
    const [end] = trace.texts('select max(ts + dur) from slice');
    assert.ok(Math.abs(end - result.step_time_s * 1e9) <= 1, 'the trace ends with the step');
    contents.push([SLICES, ARROWS, SAMPLES].map(trace.texts));
  }
  for (const content of contents.slice(1)) assert.deepEqual(content, contents[0]);
});

test('a window of a training step holds just the slices that reach into it', async () => {
  const {trace: whole} = await simulate('training', 'pftrace');
  const [from, to] = [20e6, 50e6];
  const expected = whole.count(`slice where ts < ${to} and (ts + dur > ${from} or ts >= ${from})`);
  assert.ok(expected > 0 && expected < whole.count('slice'));
  for (const format of formats) {
    const {trace} = await simulate('training', format, '--trace-window', `${from}ns:${to}ns`);
    assert.equal(trace.count('slice'), expected);
    assert.equal(trace.count(`slice where ts < ${from} or ts + dur > ${to}`), 0);
    assert.equal(trace.count('flow'),
                 whole.count(`flow join slice tail on tail.id = slice_out
                              join slice head on head.id = slice_in
                              where tail.ts >= ${from} and head.ts < ${to}`));
  }
});

test('a service shows its steps, and each request with its parts', async () => {
  const {result, trace} = await simulate('serving', 'pftrace');
  assert.equal(trace.count('slice'), result.stats.trace_slices);
  const named = (name) => trace.texts(`select printf('%.0f-%.0f', ts / 1e6, (ts + dur) / 1e6) from slice
                                       where name = '${name}' order by ts, dur`);
  assert.deepEqual(named('request 0'), ['0-31']);
  assert.deepEqual(named('queue'), ['0-10']);
  assert.deepEqual(named('transfer'), ['10-11', '20-21']);
  assert.equal(trace.count(`slice where category = 'step'`), result.pools[0].steps + result.pools[1].steps);
});
