// Loads each format of trace in Perfetto's engine, and asks what a viewer would show.
// usage: node traces_test.mjs WEFT AWKWARD_TRACE

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';

import {loadTrace} from './engine.mjs';

const [weft, awkwardTrace] = process.argv.slice(2);
const engine = process.env.WEFT_PERFETTO_DIR;
const formats = ['pftrace', 'json', 'json.gz'];

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weft-'));
process.on('exit', () => fs.rmSync(scratch, {recursive: true}));

const SLICES = `select printf('%s %d+%d depth %d', name, ts, dur, depth) from slice
                order by track_id, ts, id`;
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

for (const format of formats) {
  test(`simultaneous and empty slices nest, and keep their arrows, in .${format}`, async () => {
    const file = path.join(scratch, `awkward.${format}`);
    execFileSync(awkwardTrace, [file]);
    const trace = await loadSound(file);

    assert.deepEqual(trace.texts(SLICES).sort(), [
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
}
