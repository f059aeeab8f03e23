// Reads the trace that the page carries, in the form that core/timeline/packed.hpp describes.

/**
 * @typedef {{kind: string, process: number, name: string, events: (number|any[])[]}} Row
 * @typedef {[string, string|number]} Pair
 *
 * @typedef {object} Reader Times are in picoseconds.
 * @property {(at: number, label: Pair, details: Pair[], arrowOut: number, arrowIn: number) => void} begin
 * @property {(at: number) => void} end
 * @property {(at: number, value: number) => void} [sample]
 */

const {packed, until_s: untilSeconds = Infinity} = weft.data('trace');
const until = Math.round(untilSeconds * 1e12);

/** @returns {Promise<Row[]>} */
function unpack() {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream('deflate'))).json();
}

/**
 * Tells a reader a row's events in order. Slices that are open where the trace stops end there.
 * @param {Row} row
 * @param {Reader} reader
 * @yields {number} before a slice at which an arrow ends: that arrow
 */
function* eventsOf({kind, events}, reader) {
  const pairs = [];
  const latest = [];
  /** @type {(given: Pair|number) => Pair} */
  const pairOf = (given) => pairs[(Array.isArray(given) ? pairs.push(given) : given) - 1];
  let at = 0;
  let open = 0;
  for (const event of events) {
    at += event[0] ?? event;
    if (kind === 'counter') {
      reader.sample(at, event[1]);
    } else if (Array.isArray(event)) {
      if (event[3]) yield event[3];
      const label = pairOf(event[1]);
      for (let i = 4; i < event.length; ++i) {
        if (event[i] !== 0) latest[i - 4] = pairOf(event[i]);
      }
      reader.begin(at, label, latest.slice(0, event.length - 4), event[2], event[3]);
      ++open;
    } else {
      reader.end(at);
      --open;
    }
  }
  for (; open > 0; --open) reader.end(until);
}

/**
 * Tells each row's reader its events. A row gives way to the others while it lacks an arrow's tail,
 * since Perfetto drops an arrow whose head comes first.
 * @param {[Row, Reader][]} rows
 */
function replay(rows) {
  const tails = new Set([0]);
  let open = rows.map(([row, reader]) => ({
    needs: 0,
    events: eventsOf(row, {
      ...reader,
      begin(at, label, details, arrowOut, arrowIn) {
        tails.add(arrowOut);
        reader.begin(at, label, details, arrowOut, arrowIn);
      },
    }),
  }));
  while (open.length > 0) {
    // If none can go on, the tail is in a row that was not asked for.
    const row = open.find(({needs}) => tails.has(needs)) ?? open[0];
    row.needs = row.events.next().value;
    if (row.needs === undefined) open = open.filter((other) => other !== row);
  }
}

weft.trace = {until, unpack, replay};
