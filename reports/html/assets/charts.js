// What plots.js and bars.js share: a Chart.js chart in a frame, with its legend, limits and tip.

const {make, colour} = weft;

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

/**
 * @typedef {object} Key an entry of a legend
 * @property {string} name
 * @property {string} colour
 * @property {string} [marker]
 * @property {string} [line]
 * @property {number[]} [dash]
 * @property {boolean} [fixed] that it only explains, and hides nothing
 *
 * @typedef {object} Reading what is under the pointer
 * @property {string} title
 * @property {string} [heading] of the values
 * @property {{key?: Key, name: string, value: string, chosen?: boolean}[]} rows
 * @property {string[]} [notes]
 * @property {string} [link]
 * @property {{x: number, y: number}} [spot] where to draw a ring, in the canvas's pixels
 *
 * @typedef {object} Drawing
 * @property {string} label for screen readers
 * @property {Key[]} keys
 * @property {{axis: string, value: number, label: string}[]} limits
 * @property {(hidden: Set<string>) => object} configure for Chart.js, without the series so named
 * @property {(chart: Chart, x: number, y: number) => Reading|undefined} read
 */

/** Marks the point that the tip is about. It is a child of the tip, and so goes with it. */
const ring = make('i', 'spot');

const GLYPHS = {circle: '●', square: '■', triangle: '▲', diamond: '◆', wedge: '▼', ring: '○', cross: '✕'};

/**
 * @param {Key} key
 * @returns {HTMLElement}
 */
function keyOf({colour: classes, marker, line, dash = []}) {
  if (!marker) return make('i', `swatch ${classes}`);
  const key = make('i', `key ${classes} ${line ?? 'none'}`);
  key.dataset.glyph = GLYPHS[marker] ?? '';
  if (dash.length > 0) {
    let end = 0;
    const stops = dash.map((length, n) => `${n % 2 ? 'var(--paper)' : 'currentcolor'} ${end}px ${end += length}px`);
    key.style.setProperty('--stroke', `repeating-linear-gradient(90deg, ${stops})`);
  }
  return key;
}

/**
 * @param {Key[]} keys
 * @param {Set<string>} hidden changed by a click
 * @param {() => void} redraw
 * @returns {HTMLElement}
 */
function legendOf(keys, hidden, redraw) {
  const named = keys.filter(({name}, n) => name && keys.findIndex((key) => key.name === name) === n);
  return make('ul', 'legend', ...named.map((key) => {
    if (key.fixed) return make('li', '', keyOf(key), key.name);
    const button = make('button', '', keyOf(key), key.name);
    button.title = 'Hide or show';
    button.setAttribute('aria-pressed', 'true');
    button.addEventListener('click', () => {
      if (!hidden.delete(key.name)) hidden.add(key.name);
      button.setAttribute('aria-pressed', String(!hidden.has(key.name)));
      redraw();
    });
    return make('li', '', button);
  }));
}

/**
 * @param {Reading} reading
 * @returns {HTMLElement[]}
 */
function tipOf({title, heading = '', rows, notes = []}) {
  return [
    make('div', 'title', make('b', '', title), make('small', '', heading)),
    ...rows.map(({key, name, value, chosen}) => make(
        'div', chosen ? 'row chosen' : 'row',
        make('span', '', key ? keyOf(key) : '', name), make('span', 'value', value))),
    ...notes.map((text) => make('small', '', text)),
  ];
}

/**
 * A finger cannot hover, so its first tap on a mark shows the tip and only its second follows the link.
 * @param {HTMLCanvasElement} canvas
 * @param {(x: number, y: number) => Reading|undefined} read
 */
function answerPointer(canvas, read) {
  let link;
  let follows = false;
  /** @param {PointerEvent} event */
  const point = (event) => {
    const {left, top} = canvas.getBoundingClientRect();
    const reading = read(event.clientX - left, event.clientY - top);
    const byTouch = event.pointerType === 'touch';
    const before = link;
    // A long table is cut short, and so may lack the row.
    link = reading?.link && document.getElementById(reading.link.slice(1)) ? reading.link : undefined;
    if (event.type === 'pointerdown') follows = !byTouch || (link === before);
    canvas.style.cursor = link ? 'pointer' : '';
    if (!reading) return;
    const hint = link ? [make('small', '', `${byTouch ? 'Tap again' : 'Click'} for its details`)] : [];
    weft.showTip(event, ...tipOf(reading), ...hint, reading.spot ? ring : '');
    if (reading.spot) Object.assign(ring.style, {left: `${left + reading.spot.x}px`, top: `${top + reading.spot.y}px`});
  };
  canvas.addEventListener('pointermove', point);
  canvas.addEventListener('pointerdown', point);
  canvas.addEventListener('click', () => {
    if (!link || !follows) return;
    weft.follow(link);
    link = undefined;
  });
  canvas.addEventListener('pointerleave', ({pointerType}) => {
    if (pointerType !== 'touch') weft.hideTip();
  });
}

/**
 * A dashed line across a chart.
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} from
 * @param {number[]} to
 */
function rule(context, from, to) {
  context.save();
  context.strokeStyle = colour('--ink');
  context.lineWidth = 1.2;
  context.setLineDash([5, 4]);
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
  context.restore();
}

/** Draws `options.plugins.limits`: lines at `x` and `y`, and perhaps the `diagonal`. */
const limitsPlugin = {
  id: 'limits',
  afterDatasetsDraw({ctx, scales, chartArea: {left, right, top, bottom}}, _, {x = [], y = [], diagonal}) {
    for (const at of x.map((value) => scales.x.getPixelForValue(value))) rule(ctx, [at, bottom], [at, top]);
    for (const at of y.map((value) => scales.y.getPixelForValue(value))) rule(ctx, [left, at], [right, at]);
    if (diagonal) rule(ctx, [left, bottom], [right, top]);
  },
};

/**
 * Draws a chart once its frame has a size, which in a folded section is when that is opened.
 * @param {HTMLElement} frame
 * @param {(description: any) => Drawing} drawingOf
 */
function mount(frame, drawingOf) {
  const holder = frame.closest('.chart');
  const drawing = drawingOf(JSON.parse(holder.querySelector('script').textContent));
  const canvas = frame.appendChild(make('canvas', ''));
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', drawing.label);
  const hidden = new Set();
  let chart;

  const redraw = () => {
    const {clientWidth: width, clientHeight: height} = frame;
    if (width === 0 || frame.closest('details:not([open])')) return;
    chart?.destroy();
    Object.assign(canvas, {width, height});
    const {options, plugins = [], ...rest} = drawing.configure(hidden);
    chart = new Chart(canvas, {
      ...rest,
      plugins: [limitsPlugin, ...plugins],
      options: {
        ...options,
        responsive: false,
        animation: false,
        events: [],
        plugins: {legend: false, tooltip: false, ...options.plugins},
      },
    });
  };

  const limits = drawing.limits.map(({label}) => ({name: label, colour: 'ink', marker: 'none', line: 'dashed', fixed: true}));
  const legend = legendOf([...drawing.keys, ...limits], hidden, redraw);
  if (legend.children.length > 0) holder.prepend(legend);
  answerPointer(canvas, (x, y) => chart && drawing.read(chart, x, y));
  new ResizeObserver(redraw).observe(frame);
  frame.closest('details')?.addEventListener('toggle', redraw);
  weft.onTheme(redraw);
}

weft.mount = mount;
