// Moves a view along an axis of time, by mouse, fingers, keys and buttons.

const ACTION_OF_KEY = {
  '+': 'in', '=': 'in', 'w': 'in', '-': 'out', 's': 'out',
  'ArrowLeft': 'earlier', 'a': 'earlier', 'ArrowRight': 'later', 'd': 'later', '0': 'reset', 'Home': 'reset',
};
/** In pixels: a shorter drag is a tap. */
const SLOP = 4;

/**
 * @param {object} subject
 * @param {HTMLElement} subject.frame which takes the gestures
 * @param {HTMLElement} subject.section whose buttons say what they do in `data-does`
 * @param {number} subject.whole the length of the axis
 * @param {() => {left: number, width: number}} subject.axis where it lies in the frame
 * @param {() => void} subject.changed called at most once for each frame of the screen
 * @returns {{from: number, to: number}} the view, which it keeps up to date
 */
function zoomable({frame, section, whole, axis, changed}) {
  const view = {from: 0, to: whole};
  const shortest = Math.min(whole, Math.max(1000, whole * 1e-9));
  let pending;

  /** @type {(clientX: number) => number} */
  const shareAt = (clientX) => (clientX - frame.getBoundingClientRect().left - axis().left) / axis().width;

  /**
   * Magnifies, and brings the moment at one share of the view's width to another.
   * @type {(factor: number, before: number, after?: number) => void}
   */
  const move = (factor, before, after = before) => {
    const length = Math.min(whole, Math.max(shortest, (view.to - view.from) / factor));
    const moment = view.from + before * (view.to - view.from);
    view.from = Math.min(whole - length, Math.max(0, moment - after * length));
    view.to = view.from + length;
    weft.hideTip();
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(changed);
  };

  const actions = {
    in: () => move(2, 0.5),
    out: () => move(0.5, 0.5),
    earlier: () => move(1, 0, 0.25),
    later: () => move(1, 0.25, 0),
    reset: () => move(0, 0),
  };
  section.addEventListener('click', ({target}) => actions[target.dataset.does]?.());
  section.addEventListener('keydown', (event) => {
    const action = actions[ACTION_OF_KEY[event.key]];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });

  // A plain wheel scrolls the page. A pinch on a touchpad comes as a wheel with Ctrl.
  frame.addEventListener('wheel', (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) move(2 ** (-pixels * event.deltaY / 120), shareAt(event.clientX));
    else if (sideways) move(1, pixels * (event.deltaX || event.deltaY) / axis().width, 0);
    else return;
    event.preventDefault();
  }, {passive: false});

  // A finger that taps one mark after another is reading them.
  let byFinger = false;
  frame.addEventListener('dblclick', ({clientX}) => {
    if (!byFinger) move(4, shareAt(clientX));
  });

  /** @type {Map<number, number>} Where each pointer that is down last moved the view. */
  const held = new Map();
  let dragging = false;
  /** @type {() => {middle: number, spread: number}} */
  const grip = () => {
    const [least, most] = [Math.min(...held.values()), Math.max(...held.values())];
    return {middle: shareAt((least + most) / 2), spread: Math.max(most - least, 20)};
  };
  frame.addEventListener('pointerdown', ({pointerId, pointerType, clientX, button}) => {
    byFinger = pointerType === 'touch';
    if (button === 0) held.set(pointerId, clientX);
  });
  addEventListener('pointermove', ({pointerId, clientX}) => {
    if (!held.has(pointerId)) return;
    dragging ||= Math.abs(clientX - held.get(pointerId)) >= SLOP;
    if (!dragging) return;
    const before = grip();
    held.set(pointerId, clientX);
    const after = grip();
    move(after.spread / before.spread, before.middle, after.middle);
  });
  for (const type of ['pointerup', 'pointercancel']) {
    addEventListener(type, ({pointerId}) => {
      held.delete(pointerId);
      dragging &&= held.size > 0;
    });
  }
  return view;
}

weft.zoomable = zoomable;
