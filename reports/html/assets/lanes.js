// What the timeline's lanes hold, and what of it a view has room to draw. Times are in picoseconds.

/**
 * @typedef {object} Mark a slice, or several that are too short to tell apart
 * @property {number} from
 * @property {number} to
 * @property {string} name empty if it is several
 * @property {Key} [key] of one slice
 * @property {Pair[]} [details] of one slice
 * @property {Map<Key, number>} [busy] of several: the time that they spend on each thing
 * @property {Mark} [longest] of several, if any of them is known
 *
 * @typedef {object} Lane
 * @property {string} name
 * @property {{name: string, title: string}} rank
 * @property {boolean} transfers
 * @property {Key} key of its kernels or transfers
 * @property {Mark[]} passes
 * @property {Mark[]} slices in order of their starts
 */

/** In pixels. Narrower slices are gathered into columns. */
const COLUMN = 2;

/**
 * The lanes that timeline.cpp describes, under one for the critical path.
 * @param {any} description
 * @returns {Lane[]}
 */
function lanesOf({ranks, keys}) {
  /** @type {(spans: any[][]) => Mark[]} */
  const marksOf = (spans) => {
    let to = 0;
    return spans.map(([gap, length, name, ...parts]) => {
      const from = to + 1000 * gap;
      to = from + 1000 * length;
      if (name) return {from, to, name, key: keys[parts[0]]};
      const busy = new Map();
      for (let i = 0; i < parts.length; i += 2) busy.set(keys[parts[i]], 1000 * parts[i + 1]);
      return {from, to, name, busy};
    });
  };
  const path = {name: 'critical path', title: 'The chain of operations, across all ranks, that sets the step time'};
  return [
    {name: path.name, rank: path, transfers: false, passes: [], slices: []},
    ...ranks.flatMap((rank) => rank.lanes.map(({name, transfers, passes, key, spans}) => ({
      name, rank, transfers, key: keys[key],
      passes: passes ? marksOf(spans) : [],
      slices: passes ? [] : marksOf(spans),
    }))),
  ];
}

/**
 * The slices of a track, in order of their starts.
 * @param {Row} row
 * @returns {(Mark & {category: string})[]}
 */
function slicesOf(row) {
  const slices = [];
  const open = [];
  weft.trace.replay([[row, {
    begin(from, [name, category], details) {
      open.push({from, to: from, name, key: undefined, details, category});
      slices.push(open.at(-1));
    },
    end(to) {
      open.pop().to = to;
    },
  }]]);
  return slices;
}

/** @type {(slice: Mark, name: string) => string|number|undefined} */
const detailOf = (slice, name) => slice.details.find(([key]) => key === name)?.[1];

/** @type {(transfer: Mark) => string} */
const laneNameOf = (transfer) =>
  detailOf(transfer, 'group') ?? (transfer.name.startsWith('flow') ? 'flows' : 'host copy');

/**
 * Puts the trace's slices in the lanes, sorting them as overview.cpp does.
 * @param {Lane[]} lanes
 * @param {Row[]} rows
 * @param {any} description
 */
function addSlices(lanes, rows, {keys, compute, host, transfer}) {
  const [path] = lanes;
  const ofCategory = {compute: keys[compute], delay: keys[host]};
  const spans = new Map(lanes.map((lane) => [lane, lane.slices.splice(0)]));

  for (const [place, row] of rows.entries()) {
    const own = lanes.filter(({rank}) => rank.title === rows[row.process].name);
    if (row.kind !== 'track') continue;
    if (rows[row.process].name === path.name) path.slices = slicesOf(row);
    if (own.length === 0) continue;
    /** @type {(name: string, transfers: boolean) => Lane|undefined} */
    const laneOf = (name, transfers) => own.find((lane) => lane.transfers === transfers && lane.name === name) ??
        own.find((lane) => lane.transfers === transfers && lane.name === 'others');
    const stream = row.name.slice(0, row.name.lastIndexOf(' (rank '));
    const work = laneOf(stream, false);
    const showsDelays = place === row.process + 1 && work?.passes.length === 0;
    for (const slice of slicesOf(row)) {
      if (slice.category === 'transfer') {
        const lane = laneOf(laneNameOf(slice), true);
        slice.key = lane?.key;
        lane?.slices.push(slice);
      } else if (slice.category === 'compute' || (slice.category === 'delay' && showsDelays)) {
        slice.key = ofCategory[slice.category];
        work?.slices.push(slice);
      }
    }
  }
  const ofLane = new Map(lanes.filter(({transfers}) => transfers).map(({name, key}) => [name, key]));
  for (const slice of path.slices) {
    slice.key = ofCategory[slice.category] ?? ofLane.get(laneNameOf(slice)) ?? keys[transfer];
  }
  for (const lane of lanes) {
    // Where the trace stops short, the spans take over. They have what it cut, and a little before.
    const until = spans.get(lane)[0]?.from ?? weft.trace.until;
    lane.slices = lane.slices.filter(({from, to}) => to > from && from < until && to < weft.trace.until)
        .sort((a, b) => a.from - b.from).concat(spans.get(lane));
  }
}

/**
 * @param {Mark} column
 * @param {Mark} mark which starts no earlier than any that it holds
 */
function gather(column, mark) {
  const length = mark.to - mark.from;
  // Time in which slices overlap counts once.
  const fresh = Math.max(0, mark.to - Math.max(mark.from, column.to)) / length;
  if (mark.busy) {
    for (const [key, time] of mark.busy) column.busy.set(key, (column.busy.get(key) ?? 0) + time * fresh);
  } else {
    column.busy.set(mark.key, (column.busy.get(mark.key) ?? 0) + length * fresh);
    if (!column.longest || length > column.longest.to - column.longest.from) column.longest = mark;
  }
  column.to = Math.max(column.to, mark.to);
}

/**
 * The marks that reach into a view, with neighbours that are too narrow to draw gathered together.
 * @param {Mark[]} marks
 * @param {{from: number, to: number}} view
 * @param {number} pixels
 * @param {Set<string>} hidden names of keys
 * @returns {Mark[]}
 */
function inView(marks, {from, to}, pixels, hidden) {
  const grain = COLUMN * (to - from) / pixels;
  const shown = [];
  let first;  // of the column that is being filled
  let column;
  for (const mark of marks) {
    if (mark.from >= to) break;
    if (mark.to <= from || (hidden.size > 0 && hidden.has(mark.key?.name))) continue;
    const isNarrow = mark.to - mark.from < grain;
    if (isNarrow && first && mark.from - first.from < grain) {
      if (!column) {
        column = shown[shown.length - 1] = {from: first.from, to: first.from, name: '', busy: new Map()};
        gather(column, first);
      }
      gather(column, mark);
    } else {
      shown.push(mark);
      first = isNarrow ? mark : undefined;
      column = undefined;
    }
  }
  return shown;
}

weft.lanes = {lanesOf, addSlices, inView};
