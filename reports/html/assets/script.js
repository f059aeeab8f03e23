// Sorts tables and shows details on hovering. The page reads without it.
'use strict';

const collator = new Intl.Collator('en', {numeric: true});

/** Numbers come before text, and empty cells last, whichever way the column is sorted. */
function sortKey(cell) {
  if ('value' in cell.dataset) return {rank: 0, number: Number(cell.dataset.value)};
  return {rank: cell.textContent ? 1 : 2, text: cell.textContent};
}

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

const tip = document.body.appendChild(document.createElement('div'));
tip.id = 'tip';
tip.hidden = true;

function showTip({target, clientX, clientY}) {
  const text = target.closest('[data-tip]')?.dataset.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = '0';  // so that it is measured with the whole window to spread in
  const room = document.documentElement.clientWidth - tip.offsetWidth - 6;
  const above = clientY - tip.offsetHeight - 12;
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, room))}px`;
  tip.style.top = `${above > 0 ? above : clientY + 20}px`;
}

document.addEventListener('click', ({target}) => {
  const heading = target.closest('th:has(button)');
  if (heading) sortBy(heading);
});
document.addEventListener('pointermove', showTip);
document.addEventListener('pointerdown', showTip);
document.addEventListener('scroll', () => { tip.hidden = true; }, true);
