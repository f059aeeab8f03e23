// Draws what bars.cpp describes: horizontal bars, each a stack of segments.

const {colour, show} = weft;

/**
 * @typedef {{label: string, remark: string, link: string, segments: [string, string, number][]}} Bar
 * @typedef {{name: string, colour: string, values: number[]}} Layer one kind of segment, by bar
 */

/**
 * @param {number[]} values
 * @returns {number}
 */
const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * @param {Bar[]} bars
 * @returns {Layer[]}
 */
function layersOf(bars) {
  const layers = new Map();
  for (const [row, {segments}] of bars.entries()) {
    for (const [name, classes, value] of segments) {
      const key = `${classes}\n${name}`;
      if (!layers.has(key)) layers.set(key, {name, colour: classes, values: bars.map(() => 0)});
      layers.get(key).values[row] += value;
    }
  }
  return [...layers.values()].filter(({values}) => values.some(Boolean));
}

/** Names the segments of a whole bar, where they have room. */
const sharesPlugin = {
  id: 'shares',
  afterDatasetsDraw(chart, _, {total}) {
    const {ctx, data: {datasets}} = chart;
    ctx.save();
    ctx.font = `500 13px ${Chart.defaults.font.family}`;
    ctx.textBaseline = 'middle';
    for (const [n, {layer}] of datasets.entries()) {
      const {base, x, y} = chart.getDatasetMeta(n).data[0];
      const share = show(layer.values[0] / total, 'share');
      const text = [`${layer.name} ${share}`, share].find((each) => ctx.measureText(each).width + 14 < x - base);
      ctx.fillStyle = colour(layer.colour, '--on');
      if (text) ctx.fillText(text, base + 8, y + 1);
    }
    ctx.restore();
  },
};

/**
 * @param {any} chart as it is described
 * @param {Layer[]} layers that are shown
 * @param {HTMLElement} frame
 * @param {number} longest what the scale must reach
 * @returns {object} for Chart.js
 */
function configure({bars, limits}, layers, frame, longest) {
  const reach = (side) => bars.map((_, row) => sum(layers.map(({values}) => side(values[row], 0))));
  const lines = limits.map(({value}) => value);
  const min = Math.min(...reach(Math.min));
  const max = Math.max(longest, ...lines, ...reach(Math.max));
  const whole = frame.classList.contains('whole');
  const datasets = layers.map((layer) => {
    const paint = colour(layer.colour);
    return {
      layer,
      data: layer.values.map((value) => value || null),
      backgroundColor: bars.map(({remark}) => remark ? Chart.helpers.color(paint).alpha(0.45).rgbString() : paint),
      barThickness: parseFloat(getComputedStyle(frame).getPropertyValue('--thickness')),
      // A gap parts neighbours, for readers who cannot tell their colours apart.
      borderColor: colour('--paper'),
      borderWidth: {left: layers.length > 1 ? 1 : 0},
      borderSkipped: false,
      inflateAmount: 0,
    };
  });
  return {
    type: 'bar',
    data: {labels: bars.map((_, row) => row), datasets},
    plugins: whole ? [sharesPlugin] : [],
    options: {
      indexAxis: 'y',
      layout: {autoPadding: false, padding: {right: lines.length}},
      scales: {x: {display: false, stacked: true, min, max: max > min ? max : 1}, y: {display: false, stacked: true}},
      plugins: {
        limits: {x: min < 0 ? [0, ...lines] : lines},
        shares: {total: sum(bars[0].segments.map(([, , value]) => value))},
      },
    },
  };
}

/**
 * Every segment of the bar that the pointer is level with.
 * @param {any} described
 * @param {Chart} chart
 * @param {number} x
 * @param {number} y
 * @returns {object|undefined} a Reading of charts.js
 */
function read({bars, unit}, chart, x, y) {
  const row = chart.scales.y.getValueForPixel(y);
  if (!bars[row]) return undefined;
  const parts = chart.data.datasets
      .map(({layer}, n) => ({layer, value: layer.values[row], mark: chart.getDatasetMeta(n).data[row]}))
      .filter(({value}) => value !== 0);
  const total = sum(bars[row].segments.map(([, , value]) => value));
  const shares = parts.length > 1 && unit !== 'share' && parts.every(({value}) => value > 0);
  return {
    title: bars[row].label || `${show(total, unit)} in all`,
    rows: parts.map(({layer, value, mark}) => ({
      key: layer,
      name: layer.name,
      value: show(value, unit) + (shares ? ` (${show(value / total, 'share')})` : ''),
      chosen: parts.length > 1 && mark.inXRange(x),
    })),
    notes: bars[row].remark ? [bars[row].remark] : [],
    link: bars[row].link,
  };
}

for (const frame of document.querySelectorAll('.bars > .frame, .frame.whole')) {
  weft.mount(frame, (described) => {
    const {bars, unit, limits, longest} = described;
    const layers = layersOf(bars);
    const whole = frame.classList.contains('whole');
    const amounts = [...frame.parentElement.querySelectorAll('.amount > span')].map(
        (element) => ({element, text: element.textContent}));
    const names = layers.filter(({name}) => name).map(({name, values}) => whole ? `${name} ${show(values[0], unit)}` : name);
    return {
      label: `${whole ? 'A bar' : 'The amounts above as bars'}${names.length > 0 ? `, divided into ${names.join(', ')}` : ''}`,
      keys: frame.classList.contains('bare') ? [] : layers,
      limits,
      configure(hidden) {
        const shown = layers.filter(({name}) => !hidden.has(name));
        // An amount is that of what is drawn.
        for (const [row, {element, text}] of amounts.entries()) {
          const complete = layers.every((layer) => shown.includes(layer) || layer.values[row] === 0);
          element.textContent = complete ? text : show(sum(shown.map(({values}) => values[row])), unit);
        }
        return configure(described, shown, frame, hidden.size > 0 ? 0 : longest);
      },
      read: (chart, x, y) => read(described, chart, x, y),
    };
  });
}
