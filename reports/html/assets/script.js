// What every page has: tables that sort, one tip, and `weft`, which the other scripts call.

const collator = new Intl.Collator('en', {numeric: true});

/**
 * Numbers come before text, and empty cells last, whichever way the column is sorted.
 * @param {HTMLElement} cell
 * @returns {{rank: number, number?: number, text?: string}}
 */
function sortKey(cell) {
  if ('value' in cell.dataset) return {rank: 0, number: Number(cell.dataset.value)};
  return {rank: cell.textContent ? 1 : 2, text: cell.textContent};
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  const sign = heading.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');

  const body = heading.closest('table').tBodies[0];
  const rows = [...body.rows].map((row) => ({row, ...sortKey(row.cells[heading.cellIndex])}));
  rows.sort((a, b) => a.rank - b.rank ||
    sign * (a.rank === 0 ? a.number - b.number : collator.compare(a.text, b.text)));
  body.replaceChildren(...rows.map(({row}) => row));
}

/**
 * A new element. Strings among its children stay text.
 * @param {string} name
 * @param {string} classes
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function make(name, classes, ...children) {
  const element = document.createElement(name);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

const tip = document.body.appendChild(Object.assign(make('div', ''), {id: 'tip', hidden: true}));

/**
 * Shows text or elements beside the pointer, until it next moves.
 * @param {{clientX: number, clientY: number}} pointer
 * @param {...(Node|string)} content
 */
function showTip({clientX, clientY}, ...content) {
  tip.replaceChildren(...content);
  tip.hidden = false;
  const {clientWidth, clientHeight} = document.documentElement;
  const {offsetWidth: width, offsetHeight: height} = tip;
  const left = clientX + 14 + width < clientWidth ? clientX + 14 : clientX - 14 - width;
  const top = clientY > height + 14 ? clientY - height - 14 : clientY + 20;
  tip.style.left = `${left >= 0 ? left : Math.max(0, (clientWidth - width) / 2)}px`;
  tip.style.top = `${Math.max(0, Math.min(top, clientHeight - height))}px`;
}

function hideTip() {
  tip.hidden = true;
}

/**
 * Goes to a place on the page, opening whatever it is folded in.
 * @param {string} link such as "#case-3"
 */
function follow(link) {
  const place = document.getElementById(link.slice(1));
  for (let each = place; each; each = each.parentElement) {
    if (each instanceof HTMLDetailsElement) each.open = true;
  }
  hideTip();
  location.hash = link;
  place?.scrollIntoView();  // also if the address already names it
}

const SUFFIXES = {
  seconds: [[1e-12, 'ps'], [1e-9, 'ns'], [1e-6, 'µs'], [1e-3, 'ms'], [1, 's'], [3600, 'h'], [86400, 'days']],
  bytes: ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((name, n) => [1024 ** n, name]),
  rate: ['B/s', 'KB/s', 'MB/s', 'GB/s', 'TB/s'].map((name, n) => [1000 ** n, name]),
  watts: [[1, 'W'], [1e3, 'kW'], [1e6, 'MW']],
};

/**
 * The multiple of its unit in which a value is written, such as [1024, "KiB"].
 * @param {number} value
 * @param {string} unit
 * @returns {[number, string]}
 */
function suffixOf(value, unit) {
  const all = SUFFIXES[unit] ?? [[1, unit === 'joules' ? 'J' : '']];
  if (value === 0) return all.find(([size]) => size === 1);
  return all.findLast(([size]) => Math.abs(value) >= size * (1 - 1e-9)) ?? all[0];
}

/**
 * Rounds as C++ does: from the exact value, and a tie to the even digit.
 * @param {Intl.NumberFormatOptions} digits
 * @returns {(number: number) => string}
 */
function rounding(digits) {
  const {format} = new Intl.NumberFormat('en', {...digits, roundingMode: 'halfEven', useGrouping: false});
  return (number) => format(number.toPrecision(21));
}
const toFourDigits = rounding({maximumSignificantDigits: 4});
const toWhole = rounding({maximumFractionDigits: 0});
const toTenths = rounding({maximumFractionDigits: 1});
const toHundredths = rounding({minimumFractionDigits: 2, maximumFractionDigits: 2});

/**
 * A number for people, as format.cpp writes those of the tables.
 * @param {number} value
 * @param {string} unit one of format.hpp's, such as "seconds"
 * @returns {string}
 */
function show(value, unit) {
  if (unit === 'change') return Math.abs(value) < 0.0005 ? '0%' : (value > 0 ? '+' : '') + show(value, 'share');
  if (value < 0) return `−${show(-value, unit)}`;
  if (unit === 'share') return value > 0 && value < 0.0005 ? '<0.1%' : `${toTenths(100 * value)}%`;
  if (unit === 'factor') return `${toHundredths(value)}×`;
  const [size, suffix] = suffixOf(value, unit);
  // Times are whole picoseconds, and sizes whole bytes.
  const grains = {seconds: 1e12, bytes: 1}[unit];
  const number = grains ? Math.round(value * grains) / Math.round(size * grains) : value / size;
  if (number < 1000) return `${toFourDigits(number)} ${suffix}`.trim();
  return `${unit in SUFFIXES ? toWhole(number) : Math.round(number).toLocaleString('en')} ${suffix}`.trim();
}

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * A colour of the present theme, for a canvas.
 * @param {string} name a variable of style.css, such as "--ink", or a colour's class, such as "c0"
 * @param {string} [variable] of that class: "--on" is the colour of text over it
 * @returns {string}
 */
function colour(name, variable = '--c') {
  const key = name + variable;
  if (!colours.has(key)) {
    const isClass = !name.startsWith('--');
    const probe = document.body.appendChild(make('i', isClass ? name : ''));
    probe.style.color = `var(${isClass ? variable : name})`;
    colours.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(key);
}

/** @type {(() => void)[]} */
const painters = [];
for (const query of ['(prefers-color-scheme: dark)', 'print']) {
  matchMedia(query).addEventListener('change', () => {
    colours.clear();
    for (const paint of painters) paint();
  });
}

globalThis.weft = {
  make, showTip, hideTip, follow, show, suffixOf, colour,
  /** @type {(name: string) => any} What Page::data() was given. */
  data: (name) => JSON.parse(document.getElementById(`data-${name}`).textContent),
  /** @type {(paint: () => void) => void} Calls `paint` when the colours change, as for printing. */
  onTheme: (paint) => void painters.push(paint),
};

document.addEventListener('click', (event) => {
  const heading = event.target.closest('th:has(button)');
  if (heading) sortBy(heading);
  // In a notebook's frame, the browser would resolve such a link against the notebook's address.
  const link = event.target.closest('a[href^="#"]');
  if (link && !event.defaultPrevented) {
    event.preventDefault();
    follow(link.getAttribute('href'));
  }
});
// These come before any element's own listener, which may then show a tip of its own.
for (const type of ['pointermove', 'pointerdown']) {
  document.addEventListener(type, (event) => {
    const text = event.target.closest('[data-tip]')?.dataset.tip;
    if (text) showTip(event, text);
    else hideTip();
  }, true);
}
document.addEventListener('scroll', hideTip, true);

/**
 * Lets a long word, such as nic_bandwidth=400Gb/s, wrap at a joint and not within its number.
 * @param {Element} element
 */
function markJoints(element) {
  for (const node of [element, ...element.children].flatMap((each) => [...each.childNodes])) {
    if (!(node instanceof Text)) continue;
    const pieces = node.data.split(/(?<=\S{10}=)|(?<=[^\s=]{12}[_.])(?=[a-z][^\s=]*$)/);
    node.replaceWith(...pieces.flatMap((piece) => [make('span', 'joint'), piece]).slice(1));
  }
}

// On a phone, the two columns that stay in view must leave room for the rest.
for (const cell of document.querySelectorAll('.table td:is(:first-child, .pinned)')) {
  if (cell.textContent.length > 16) cell.classList.add('wraps');
}
for (const each of document.querySelectorAll('.wraps, .figures dd')) markJoints(each);
const widths = new ResizeObserver((entries) => {
  for (const {target} of entries) {
    target.classList.toggle('scrolls', target.scrollWidth > target.clientWidth);
    target.style.setProperty('--first', `${target.querySelector('th, td').getBoundingClientRect().width}px`);
  }
});
for (const table of document.querySelectorAll('.table')) widths.observe(table);
