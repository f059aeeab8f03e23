// Draws the run's timeline. Chart.js has its axes, and a plugin paints the marks, which are too many
// to be bars of their own. Times are in picoseconds.

const {colour, show} = weft;

/** @typedef {{lane: Lane, top: number, height: number, label: string, first: boolean}} Band a lane's place */

const frame = document.querySelector('.timeline .frame');
const section = frame.closest('section');
/** In pixels. */
const AXIS_HEIGHT = 28;
const REACH = 8;
/** A lane of passes shows its kernels once they have this many pixels each. */
const ROOM_FOR_A_KERNEL = 1.5;

/**
 * @param {Lane[]} lanes
 * @returns {Band[]}
 */
function bandsOf(lanes) {
  const [tall, thin, between] = new Set(lanes.map(({rank}) => rank)).size > 9 ? [22, 6, 6] : [32, 13, 12];
  let top = 0;
  return lanes.map((lane, n) => {
    const first = lane.rank !== lanes[n - 1]?.rank;
    const height = n === 0 ? 18 : first || !lane.transfers ? tall : thin;
    const name = first ? lane.rank.name : lane.name.slice(lane.name.lastIndexOf('/') + 1);
    const label = height < 10 ? '' : name.length > 15 ? `${name.slice(0, 14)}…` : name;
    top += (first ? between : 1) + height;
    return {lane, top: top - height, height, label, first};
  });
}

/**
 * A moment, with enough digits to tell it from another that is `apart` from it.
 * @param {number} at
 * @param {number} apart
 * @param {number} [like] a moment whose unit to use
 * @returns {string}
 */
function moment(at, apart, like = at) {
  if (at === 0) return '0';
  const [size, suffix] = weft.suffixOf(Math.min(like / 1e12, 1), 'seconds');
  const decimals = Math.max(0, Math.min(12, Math.ceil(Math.log10(size * 1e12 / apart) - 1e-6)));
  return `${Number((at / 1e12 / size).toFixed(decimals))} ${suffix}`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Mark} mark
 * @param {{x: number, y: number, width: number, height: number}} box
 * @param {Key[]} keys those that are shown, from the bottom up
 */
function paint(context, mark, {x, y, width, height}, keys) {
  if (mark.busy) {
    let bottom = y + height;
    for (const key of keys) {
      const time = mark.busy.get(key);
      if (!time) continue;
      const part = Math.min(bottom - y, Math.max(bottom === y + height ? 1 : 0, height * time / (mark.to - mark.from)));
      context.fillStyle = colour(key.colour);
      context.fillRect(x, bottom -= part, width, part);
    }
    return;
  }
  context.fillStyle = colour(mark.key.colour);
  // The sliver taken off the end parts it from a neighbour of the same colour.
  context.fillRect(x, y, width > 3 ? width - 0.7 : width, height);
  if (height < 10 || width < 9) return;
  const text = [mark.name, mark.name.match(/^\D+ (\d+)$/)?.[1]].find((each) => each && context.measureText(each).width + 3 < width);
  context.fillStyle = colour(mark.key.colour, '--on');
  if (text) context.fillText(text, x + width / 2, y + height / 2 + 0.5);
}

/**
 * @param {Mark} mark
 * @param {Lane} lane
 * @returns {Reading}
 */
function readingOf(mark, lane) {
  const length = mark.to - mark.from;
  const details = new Map(mark.details);
  const rank = lane.key ? lane.rank.name : details.has('rank') && `rank ${details.get('rank')}`;
  details.delete('rank');
  const rows = [
    {name: 'on', value: [rank, lane.name].filter(Boolean).join(', ')},
    {name: 'start', value: moment(mark.from, length / 100)},
    {name: 'duration', value: show(length / 1e12, 'seconds')},
    ...[...mark.busy ?? []].map(([key, time]) => ({key, name: key.name, value: show(time / 1e12, 'seconds')})),
    ...[...details].map(([name, value]) => ({
      name: name.replaceAll('_', ' '),
      value: typeof value === 'string' || (Number.isInteger(value) && name !== 'bytes') ?
          String(value) : show(value, name === 'bytes' ? 'bytes' : 'plain'),
    })),
  ];
  const longest = mark.longest && `The longest is ${mark.longest.name}. Zoom in to tell them apart.`;
  return {title: mark.name || 'Several slices', rows, notes: [lane.key && lane.rank.title, longest].filter(Boolean)};
}

class Timeline {
  /** @type {{mark: Mark, lane: Lane, x: number, y: number, width: number, height: number}[]} */
  painted = [];
  label = 'Timeline';
  limits = [];

  /** @param {any} description from timeline.cpp */
  constructor(description) {
    this.description = description;
    this.keys = Object.values(description.keys);
    this.lanes = weft.lanes.lanesOf(description);
    this.bands = bandsOf(this.lanes);
    this.height = this.bands.at(-1).top + this.bands.at(-1).height;
    frame.style.height = `${this.height + AXIS_HEIGHT}px`;
    this.view = weft.zoomable({
      frame, section, whole: description.step, axis: () => this.chart.scales.x, changed: () => this.update(),
    });
  }

  /** @returns {Chart|undefined} */
  get chart() {
    return Chart.getChart(frame.querySelector('canvas'));
  }

  async addSlices() {
    weft.lanes.addSlices(this.lanes, await weft.trace.unpack(), this.description);
    const used = new Set();
    for (const {passes, slices} of this.lanes) {
      for (const mark of [...passes, ...slices]) {
        if (mark.key) used.add(mark.key);
        else for (const key of mark.busy.keys()) used.add(key);
      }
    }
    section.querySelectorAll('.legend li').forEach((entry, n) => entry.classList.toggle('unused', !used.has(this.keys[n])));
    this.update();
  }

  update() {
    const {chart, view: {from, to}} = this;
    const apart = (to - from) / 1000;
    section.querySelector('output').value = `${moment(from, apart, to)} to ${moment(to, apart)}`;
    if (!chart) return;
    Object.assign(chart.options.scales.x, {min: from, max: to});
    chart.update();
  }

  /** @type {(hidden: Set<string>) => object} */
  configure(hidden) {
    const {view, bands} = this;
    const x = {
      type: 'linear', position: 'top', min: view.from, max: view.to,
      grid: {color: colour('--rule'), drawBorder: false, tickLength: 5},
      ticks: {
        color: colour('--soft'), maxRotation: 0, autoSkipPadding: 14, includeBounds: false,
        maxTicksLimit: Math.max(4, Math.floor(frame.clientWidth / 110)),
        callback: (at, _, ticks) => moment(at, Math.abs(ticks[1]?.value - ticks[0].value) / 10 || 1, view.to),
      },
      // The lanes must not shift under the pointer as labels come and go.
      afterFit: (scale) => Object.assign(scale, {height: AXIS_HEIGHT, paddingLeft: 0, paddingRight: 0}),
    };
    const y = {
      type: 'linear', reverse: true, min: 0, max: this.height,
      grid: {display: false, drawBorder: false, tickLength: 4},
      afterBuildTicks: (scale) => { scale.ticks = bands.map(({top, height}) => ({value: top + height / 2})); },
      afterFit: (scale) => Object.assign(scale, {paddingTop: 0, paddingBottom: 0}),
      ticks: {
        autoSkip: false,
        callback: (_, n) => bands[n].label,
        color: ({index}) => colour(bands[index]?.first ? '--ink' : '--soft'),
        font: ({index}) => ({size: bands[index]?.first === false ? 10.5 : 12}),
      },
    };
    return {
      type: 'scatter',
      data: {datasets: []},
      options: {scales: {x, y}, layout: {autoPadding: false, padding: {right: 18}}},
      plugins: [{id: 'lanes', afterDraw: (chart) => this.draw(chart, hidden)}],
    };
  }

  /** @type {(chart: Chart, hidden: Set<string>) => void} */
  draw({ctx: context, scales, chartArea: {left, right, width: pixels}}, hidden) {
    const {view} = this;
    /** @type {(at: number) => number} */
    const xOf = (at) => Math.min(right, Math.max(left, scales.x.getPixelForValue(at)));
    context.save();
    Object.assign(context, {font: `11px ${Chart.defaults.font.family}`, textAlign: 'center', textBaseline: 'middle'});
    this.painted = [];
    const keys = this.keys.filter(({name}) => !hidden.has(name));
    const lanesWithPasses = this.lanes.filter(({passes}) => passes.length > 0);
    const showsKernels = view.from < weft.trace.until && lanesWithPasses.every(({slices}) =>
      slices.reduce((count, {from, to}) => count + (to > view.from && from < view.to), 0) * ROOM_FOR_A_KERNEL < pixels);
    for (const {lane, top, height: whole} of this.bands) {
      const layers = lane.passes.length === 0 ? [lane.slices] : showsKernels ? [lane.passes, lane.slices] : [lane.passes];
      for (const [n, marks] of layers.entries()) {
        const y = Math.round(scales.y.getPixelForValue(top + n * whole / layers.length));
        const height = whole / layers.length - (n + 1 < layers.length ? 1 : 0);
        for (const mark of weft.lanes.inView(marks, view, pixels, hidden)) {
          const x = xOf(mark.from);
          const box = {mark, lane, x, y, width: Math.max(0.6, xOf(mark.to) - x), height};
          paint(context, mark, box, keys);
          this.painted.push(box);
        }
      }
    }
    context.restore();
  }

  /** @type {(chart: Chart, x: number, y: number) => Reading|undefined} */
  read({scales, chartArea}, x, y) {
    if (x < chartArea.left - 2) {
      const at = scales.y.getValueForPixel(y);
      const lane = this.bands.find(({top, height}) => at >= top && at <= top + height)?.lane;
      return lane && {title: lane.name, rows: [], notes: [lane.rank.title]};
    }
    // Of marks that overlap, the last is on top.
    let [nearest, least] = [undefined, REACH];
    for (const box of this.painted) {
      const distance = Math.max(0, box.x - x, x - box.x - box.width);
      if (y >= box.y - 0.5 && y <= box.y + box.height + 0.5 && distance <= least) [nearest, least] = [box, distance];
    }
    return nearest && readingOf(nearest.mark, nearest.lane);
  }
}

frame.setAttribute('aria-busy', 'true');
let timeline;
weft.mount(frame, (description) => timeline = new Timeline(description));
await timeline.addSlices();
frame.removeAttribute('aria-busy');
