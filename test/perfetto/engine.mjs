// Runs SQL on a trace with Perfetto's own engine, the WebAssembly build that its web UI uses.
// The messages are those of protos/perfetto/trace_processor/trace_processor.proto.

import {webcrypto} from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';

const APPEND = {method: 1, request: 101, response: 201};
const FINALIZE = {method: 2};
const QUERY = {method: 3, request: 103, response: 203};

const VARINT = 0;
const SIZED = 2;

function encodeVarint(number) {
  return number < 128 ? [number] : [128 + (number % 128), ...encodeVarint(number >>> 7)];
}

/** One protobuf field, holding a number or bytes. */
function encode(field, value) {
  if (typeof value === 'number') {
    return Buffer.from([...encodeVarint(field * 8 + VARINT), ...encodeVarint(value)]);
  }
  const header = [...encodeVarint(field * 8 + SIZED), ...encodeVarint(value.length)];
  return Buffer.concat([Buffer.from(header), value]);
}

/** Every sized value found by following the field numbers down through nested messages. */
function select(message, ...fields) {
  if (fields.length === 0) return [message];
  let at = 0;
  const readVarint = () => {
    const byte = message[at++];
    return byte < 128 ? byte : byte - 128 + 128 * readVarint();
  };
  const found = [];
  while (at < message.length) {
    const tag = readVarint();
    const number = readVarint();
    if (tag % 8 === VARINT) continue;
    if (tag % 8 !== SIZED) throw new Error(`unexpected wire type ${tag % 8}`);
    const value = message.subarray(at, at + number);
    at += number;
    if (tag >>> 3 === fields[0]) found.push(...select(value, ...fields.slice(1)));
  }
  return found;
}

/** Starts the engine in what looks to it like a web worker, and returns a function to call it. */
async function startEngine(folder) {
  const worker = vm.createContext({
    performance, setTimeout, TextDecoder, Uint8Array,
    console: {log() {}, warn() {}},  // progress only: errors come back in the replies
    crypto: webcrypto,
    location: {href: ''},
    importScripts() {},
    XMLHttpRequest: class {
      open(_method, name) {
        this.response = fs.readFileSync(path.join(folder, name));
      }
      send() {}
    },
  });
  worker.self = worker;
  vm.runInContext(fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8'), worker);
  await new Promise(setImmediate);  // it finishes starting in a promise

  const replies = [];
  const port = {postMessage: (bytes) => replies.push(bytes)};
  worker.onmessage({data: port});

  let serial = 0;
  return ({method, request, response}, payload) => {
    const fields = [encode(1, serial++), encode(2, method)];
    if (request) fields.push(encode(request, payload));
    port.onmessage({data: encode(1, Buffer.concat(fields))});
    const results = select(Buffer.concat(replies.splice(0)), 1, response);
    const error = results.flatMap((result) => select(result, 2)).join('');
    if (error) throw new Error(error);
    return results;
  };
}

/** Loads a trace into a fresh engine. `folder` holds engine_bundle.js and trace_processor.wasm. */
export async function loadTrace(folder, file) {
  const call = await startEngine(folder);
  call(APPEND, fs.readFileSync(file));
  call(FINALIZE);

  /** The rows of a query with one column, as text. */
  function texts(sql) {
    const asText = `with answer(cell) as (${sql}) select ifnull(cell, 'null') || '' from answer`;
    // A result has batches (3), whose text cells (5) each end in a zero byte.
    const batches = call(QUERY, encode(1, Buffer.from(asText))).flatMap((r) => select(r, 3, 5));
    return batches.join('').split('\0').slice(0, -1);
  }
  return {texts, count: (rows) => Number(texts(`select count(*) from ${rows}`)[0])};
}
