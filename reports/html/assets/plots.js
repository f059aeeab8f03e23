// Draws what chart.cpp describes: points and lines on two axes.

const {colour, show} = weft;

/**
 * @typedef {{title: string, unit: string, spacing: string, ticks: {value: number, label: string}[]}} Axis
 * @typedef {{x: number, y: ?number, name: string, link: string, remark: string}} Point
 * @typedef {{name: string, colour: string, marker: string, line: string, points: Point[]}} Series
 * @typedef {{series: Series, point: Point, x: number, y: number}} Mark a point, with its place on the canvas
 */

const SHAPES = {
  circle: {pointStyle: 'circle', pointRadius: 3.4},
  square: {pointStyle: 'rect', pointRadius: 4.2},
  triangle: {pointStyle: 'triangle', pointRadius: 4.6},
  diamond: {pointStyle: 'rectRot', pointRadius: 4.4},
  wedge: {pointStyle: 'triangle', pointRadius: 4.6, pointRotation: 180},
  ring: {pointStyle: 'circle', pointRadius: 4.6},
  cross: {pointStyle: 'crossRot', pointRadius: 5.5, pointBorderWidth: 2},
  none: {pointRadius: 0},
};
const STROKES = {
  none: {showLine: false},
  solid: {borderWidth: 2},
  dashed: {borderWidth: 1.5, borderDash: [5, 4]},
  halo: {borderWidth: 11, borderCapStyle: 'round'},
};
/** Lines without markers differ by these instead. */
const DASHES = [[], [9, 3], [2, 2], [9, 3, 2, 3], [5, 5], [14, 3], [2, 5], [9, 3, 2, 3, 2, 3]];

/** In pixels: how near the pointer must be to a marker, and markers to each other to count as one place. */
const REACH = 18;
const OVERLAP = 3;
const MOST_NEIGHBOURS = 6;

/**
 * Powers of ten, or of two for sizes: as many as have room.
 * @param {{min: number, max: number}} range
 * @param {string} unit
 * @param {number} most
 * @returns {number[]}
 */
function logarithmicTicks({min, max}, unit, most) {
  const base = unit === 'bytes' ? 2 : 10;
  const [first, last] = [min, max].map((end) => Math.log(end) / Math.log(base));
  const stride = (base === 2 ? [1, 2, 5, 10, 20] : [1, 2, 3, 6]).find((each) => (last - first) / each <= most + 1) ?? 40;
  const multiples = base === 10 && 3 * (last - first) <= Math.max(most, 6) ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = stride * Math.floor(first / stride); power <= last; power += stride) {
    ticks.push(...multiples.map((multiple) => multiple * base ** power));
  }
  return ticks.filter((value) => value >= min && value <= max);
}

/**
 * The options of a scale. Values are divided by its `divisor`, so that ticks are round in GiB or hours.
 * @param {Axis} axis
 * @param {number[]} values that it must show
 * @param {number} most ticks
 * @returns {object}
 */
function scaleOf(axis, values, most) {
  const all = [...values, ...axis.ticks.map(({value}) => value)];
  if (['from_zero', 'exact'].includes(axis.spacing) || all.length === 0) all.push(0);
  let min = all.reduce((a, b) => Math.min(a, b));
  let max = all.reduce((a, b) => Math.max(a, b));
  const logarithmic = axis.spacing === 'logarithmic' && min > 0 && max >= 8 * min;
  if (max - min <= 1e-3 * Math.abs(max)) [min, max] = [min - Math.abs(max) / 10, max + (Math.abs(max) / 10 || 1)];

  const [divisor, suffix] = weft.suffixOf(logarithmic ? min : Math.max(max, -min), axis.ticks.length > 0 ? 'plain' : axis.unit);
  [min, max] = [min / divisor, max / divisor];
  const labels = new Map(axis.ticks.map(({value, label}) => [value, label]));
  // A round number of one binary unit is not round in the next, so such an axis keeps to its own.
  const keepsUnit = axis.unit === 'bytes' && !logarithmic;
  /** @type {(value: number) => string} */
  const tickText = (value) => keepsUnit ? `${show(value, 'plain')} ${suffix}` : show(value * divisor, axis.unit);
  const scale = {
    divisor,
    type: logarithmic ? 'logarithmic' : 'linear',
    title: {display: true, text: axis.title, color: colour('--soft'), padding: 2},
    grid: {
      color: ({tick}) => colour(tick?.value === 0 && labels.size === 0 ? '--pale' : '--rule'),
      drawBorder: false,
      tickLength: 5,
    },
    ticks: {
      color: colour('--soft'),
      maxRotation: labels.size > 0 ? 45 : 0,
      autoSkipPadding: 8,
      includeBounds: false,
      callback: (value) => labels.get(value) ?? (value === 0 ? '0' : tickText(value)),
    },
  };
  if (!logarithmic && labels.size === 0) {
    scale.ticks.maxTicksLimit = most + 1;
    if (axis.spacing === 'exact') return {...scale, min, max};
    const room = (max - min) / 50;  // so that no marker sits on an edge, unless that is zero
    const suggestedMin = min < 0 ? min - room : Math.max(0, min - room);
    return {...scale, suggestedMin, suggestedMax: axis.spacing === 'from_zero' ? max : max + room};
  }
  const share = labels.size > 0 ? Math.max(0.04, 0.5 / labels.size) : 0.03;
  const margin = logarithmic ? (max / min) ** share : (max - min) * share;
  const range = logarithmic ? {min: min / margin, max: max * margin} : {min: min - margin, max: max + margin};
  const ticks = labels.size > 0 ? [...labels.keys()] : logarithmicTicks(range, axis.unit, most);
  return {...scale, ...range, afterBuildTicks: (built) => { built.ticks = ticks.map((value) => ({value})); }};
}

/**
 * @param {Series & {dash: number[]}} series
 * @param {object} scales
 * @returns {object} a dataset
 */
function datasetOf(series, scales) {
  const paint = colour(series.colour);
  const shape = SHAPES[series.marker];
  const crowded = series.points.length > 200;
  const size = (series.colour.split(' ').includes('large') ? 1.7 : 1) * (crowded ? 0.55 : 1);
  const hollow = ({raw}) => series.marker === 'ring' || Boolean(raw?.point.remark);
  return {
    series,
    data: series.points.map((point) => ({
      point, x: point.x / scales.x.divisor, y: point.y === null ? 1 : point.y / scales.y.divisor,
    })),
    showLine: true,
    clip: false,
    borderColor: series.line === 'halo' ? Chart.helpers.color(paint).alpha(0.55).rgbString() : paint,
    borderJoinStyle: 'round',
    borderDash: series.dash,
    pointBorderColor: paint,
    pointBorderWidth: 1.3,
    pointBackgroundColor: (context) => hollow(context) ? colour(series.marker === 'ring' ? '--clear' : '--paper') : paint,
    ...STROKES[series.line],
    ...shape,
    pointRadius: shape.pointRadius * size,
  };
}

/**
 * @param {any} plot
 * @param {Series[]} shown
 * @param {number} width in pixels
 * @returns {object} for Chart.js
 */
function configure(plot, shown, width) {
  const limits = (axis) => plot.limits.filter((limit) => limit.axis === axis).map(({value}) => value);
  const values = (axis) => [
    ...limits(axis), ...shown.flatMap(({points}) => points.map((point) => point[axis])).filter((value) => value !== null),
  ];
  const both = plot.diagonal && [...values('x'), ...values('y')];
  const across = Math.max(3, Math.min(8, Math.floor(width / 80)));
  const scales = {
    x: scaleOf(plot.x, both || values('x'), across),
    y: scaleOf(plot.y, both || values('y'), both ? across : 7),
  };
  const part = (series, valued) => ({...series, points: series.points.filter(({y}) => (y !== null) === valued)});
  const valueless = shown.filter(({marker}) => marker !== 'none').map((series) => part(series, false));
  const datasets = [
    ...shown.map((series) => ({...datasetOf(part(series, true), scales), yAxisID: 'y'})),
    ...valueless.map((series) => ({...datasetOf(series, scales), yAxisID: 'top', showLine: false})),
  ].filter(({data}) => data.length > 0);
  if (datasets.some(({yAxisID}) => yAxisID === 'top')) {
    // Points without a value have a strip of their own, above the others.
    Object.assign(scales.y, {stack: 'up', stackWeight: 9});
    scales.top = {
      axis: 'y', type: 'linear', position: 'left', stack: 'up', min: 0, max: 1.5,
      grid: {display: false, drawBorder: false, tickLength: 5},
      afterBuildTicks: (built) => { built.ticks = [{value: 1}]; },
      ticks: {color: colour('--soft'), callback: () => 'none'},
    };
  }
  const scaled = (axis) => limits(axis).map((value) => value / scales[axis].divisor);
  return {
    type: 'scatter',
    // Chart.js draws the first on top.
    data: {datasets: datasets.toReversed()},
    options: {
      scales,
      layout: {padding: {top: 18, right: 10}},
      plugins: {limits: {x: scaled('x'), y: scaled('y'), diagonal: plot.diagonal}},
    },
  };
}

/**
 * @param {Chart} chart
 * @returns {Mark[][]} by series, in the legend's order
 */
function marksOf(chart) {
  return chart.data.datasets.map(({series, data}, n) => chart.getDatasetMeta(n).data.map(
      ({x, y}, i) => ({series, point: data[i].point, x, y}))).toReversed();
}

/**
 * @param {Mark[]} marks
 * @param {(mark: Mark) => number} distance
 * @returns {Mark|undefined} the last of the nearest, which is drawn on top
 */
function nearest(marks, distance) {
  return marks.reduce((best, mark) => distance(mark) <= distance(best) ? mark : best, marks[0]);
}

/**
 * What a series has at the place of another's mark: a point, or for a plain line, its height there.
 * @param {Mark[]} marks of one series
 * @param {Mark} anchor
 * @returns {Mark[]}
 */
function marksAt(marks, anchor) {
  const {series} = marks[0];
  const level = marks.filter(({point}) => point.x === anchor.point.x);
  const gap = ({x, y}) => Math.hypot(x - anchor.x, y - anchor.y);
  if (series.marker !== 'none') {
    const close = marks.filter((mark) => gap(mark) <= OVERLAP).toSorted((a, b) => gap(a) - gap(b));
    return level.length === 1 && !close.includes(level[0]) ? [...level, ...close] : close;
  }
  if (level.length > 0) return [level.includes(anchor) ? anchor : level.at(-1)];
  // Only a line that is flat here has a value between its points.
  const next = marks.findIndex(({point}) => point.x > anchor.point.x);
  if (next < 1 || marks[next].point.y !== marks[next - 1].point.y) return [];
  return [{series, point: {...marks[next].point, x: anchor.point.x}}];
}

/**
 * @param {Axis} axis
 * @param {?number} value
 * @returns {string}
 */
function valueOn(axis, value) {
  if (value === null) return 'no value';
  return axis.ticks.find((tick) => tick.value === value)?.label ?? show(value, axis.unit);
}

/**
 * The marker nearest to the pointer, or away from any, the nearest point of a line; and every series there.
 * @param {any} plot
 * @param {Chart} chart
 * @param {number} x
 * @param {number} y
 * @returns {object|undefined} a Reading of charts.js
 */
function read(plot, chart, x, y) {
  const bySeries = marksOf(chart).filter(([{series}]) => series.name || series.marker !== 'none' || plot.series.length === 1);
  const all = bySeries.flat();
  const away = (mark) => Math.hypot(mark.x - x, mark.y - y);
  const marker = nearest(all.filter((mark) => mark.series.marker !== 'none' && away(mark) <= REACH), away);
  const onLines = all.filter(({series}) => series.line !== 'none');
  const inside = x >= chart.chartArea.left - OVERLAP && y <= chart.chartArea.bottom + OVERLAP;
  const anchor = marker ?? (inside ? nearest(onLines, (mark) => Math.abs(mark.x - x) + away(mark) / 100) : undefined);
  if (!anchor) return undefined;

  const found = bySeries.map((marks) => marksAt(marks, anchor));
  const listed = found.flatMap((marks) => marks.filter((mark, n) => n < MOST_NEIGHBOURS || mark === anchor));
  const left = found.flat().length - listed.length;
  const rows = listed.map(({series, point}) => {
    const [caption] = point.name.split('\n');
    const names = caption.startsWith(series.name) ? [caption] : [series.name, caption];
    const elsewhere = point.x === anchor.point.x ? '' : ` at ${valueOn(plot.x, point.x)}`;
    return {
      key: series,
      name: names.filter(Boolean).join(': ') + (point.remark ? ` (${point.remark})` : ''),
      value: valueOn(plot.y, point.y) + elsewhere,
      chosen: point === anchor.point && listed.length > 1,
    };
  });
  return {
    title: `${plot.x.title}: ${valueOn(plot.x, anchor.point.x)}`,
    heading: plot.y.title,
    rows,
    notes: [...anchor.point.name.split('\n').slice(1).filter(Boolean), ...(left > 0 ? [`and ${left} more here`] : [])],
    link: marker?.point.link,
    spot: anchor,
  };
}

/**
 * @param {(any[]|number)[]} entries as chart.cpp writes them
 * @returns {Point[]}
 */
function pointsOf(entries) {
  const points = [];
  for (const entry of entries) {
    const [x, y, name = '', link = '', remark = ''] = Array.isArray(entry) ? entry : [points.at(-1).x, entry];
    points.push({x, y, name, link, remark});
  }
  return points;
}

for (const frame of document.querySelectorAll('.frame.plot')) {
  weft.mount(frame, (plot) => {
    const plain = [...new Set(plot.series.filter(({marker, line}) => marker === 'none' && line === 'solid').map(({name}) => name))];
    const all = plot.series.map((series) => ({
      ...series,
      dash: series.marker === 'none' && series.line === 'solid' ? DASHES[plain.indexOf(series.name) % DASHES.length] : [],
      points: pointsOf(series.points),
    }));
    const names = [...new Set(all.map(({name}) => name).filter(Boolean))];
    const remarks = all.flatMap(({points}) => points).filter(({remark}) => remark).map(({remark}) => remark);
    const hollow = new Set(remarks).size > 2 ? ['has a remark'] : [...new Set(remarks)];
    return {
      label: `Chart of ${plot.y.title} by ${plot.x.title}${names.length > 0 ? `, for ${names.join(', ')}` : ''}`,
      keys: [...all, {name: hollow.length > 0 ? `hollow: ${hollow.join(' or ')}` : '', colour: 'ink', marker: 'ring', fixed: true}],
      limits: plot.limits,
      configure: (hidden) => configure(plot, all.filter(({name}) => !hidden.has(name)), frame.clientWidth),
      read: (chart, x, y) => read(plot, chart, x, y),
    };
  });
}
