// The button that hands the trace to Perfetto. Its tab drops messages until it has loaded, so the
// page calls PING until it hears PONG.

const PERFETTO = 'https://ui.perfetto.dev';
/** In milliseconds. */
const BETWEEN_CALLS = 100;
const PATIENCE = 10_000;

const status = document.querySelector('.handover');
const title = document.querySelector('h1').textContent;
const fileName = `${title.replace(/\.(ya?ml|json)$/, '')}.pftrace`;

async function save() {
  const href = URL.createObjectURL(new Blob([await weft.trace.forPerfetto()]));
  Object.assign(weft.make('a', ''), {href, download: fileName}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} text
 * @param {boolean} failed
 */
function tell(text, failed) {
  const button = Object.assign(weft.make('button', '', 'save the trace'), {type: 'button', onclick: save});
  status.replaceChildren(weft.make('span', failed ? 'bad' : '', text), ' You can also ', button,
                         ' and open that file at ui.perfetto.dev.');
}

/**
 * Goes on calling after it has told of a silence, since a slow connection may yet answer.
 * @param {Window} tab
 * @returns {Promise<boolean>} true when it answers, or false when it is closed
 */
function answerOf(tab) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const silence = setTimeout(
        () => tell('Perfetto has not answered, so nothing was sent. It needs a connection to ui.perfetto.dev.', true),
        PATIENCE);
    /** @param {boolean} answered */
    const finish = (answered) => {
      clearTimeout(silence);
      clearInterval(calls);
      listening.abort();
      resolve(answered);
    };
    // To any origin, since the tab has none until it loads, and a call tells nothing.
    const calls = setInterval(() => tab.closed ? finish(false) : tab.postMessage('PING', '*'), BETWEEN_CALLS);
    addEventListener('message', ({source, origin, data}) => {
      if (source === tab && origin === PERFETTO && data === 'PONG') finish(true);
    }, {signal: listening.signal});
  });
}

async function openInPerfetto() {
  // First, because a browser allows a new tab only just after a click.
  const tab = open(PERFETTO);
  if (!tab) {
    tell('The browser blocked the new tab. Allow pop-ups for this page, and press again.', true);
    return;
  }
  status.textContent = 'Waiting for Perfetto…';
  const [answered, buffer] = await Promise.all([answerOf(tab), weft.trace.forPerfetto()]);
  if (!answered) {
    tell("Perfetto's tab was closed before it answered, so nothing was sent.", true);
    return;
  }
  tab.postMessage({perfetto: {buffer, title, fileName}}, PERFETTO, [buffer]);
  // It does ask, of any page that is opened from a file.
  tell('The trace is in the new tab. If Perfetto asks whether to open it, choose Yes.', false);
}

document.querySelector('[data-does="perfetto"]').addEventListener('click', () => {
  openInPerfetto().catch((error) => tell(`The trace could not be sent: ${error.message}.`, true));
});
