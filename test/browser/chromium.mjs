// Drives headless Chromium by its DevTools protocol, over a pipe so that no port is opened.

import {spawn} from 'node:child_process';
import {EventEmitter, once} from 'node:events';
import {pathToFileURL} from 'node:url';

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--remote-debugging-pipe',
  // Chromium will not start as root with its sandbox.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

/** One tab, in which pages are opened one after another. */
export class Tab {
  /** Script errors, console messages, dialogs and requests since the page was opened. */
  troubles = [];
  #browser;
  #events = new EventEmitter();
  #lastId = 0;
  #session;
  #url;

  static async launch(program, profileFolder) {
    const tab = new Tab(program, profileFolder);
    const {targetId} = await tab.#send('Target.createTarget', {url: 'about:blank'});
    tab.#session = (await tab.#send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await tab.#send(`${domain}.enable`);
    return tab;
  }

  constructor(program, profileFolder) {
    this.#browser = spawn(program, [...FLAGS, `--user-data-dir=${profileFolder}`],
                          {stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe']});
    let log = '';
    this.#browser.stderr.on('data', (text) => { log += text; });
    this.#browser.on('exit', (status) => {
      if (status !== 0) this.#events.emit('error', new Error(`Chromium ended:\n${log}`));
    });
    let unread = '';
    this.#browser.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive(message) {
    const {id, method, params} = message;
    this.#events.emit(String(id ?? method), message);
    if (method === 'Runtime.exceptionThrown') this.troubles.push(params.exceptionDetails.text);
    if (method === 'Runtime.consoleAPICalled') this.troubles.push(`console.${params.type}`);
    // Malformed SVG and requests that the page's own policy blocks are logged here.
    if (method === 'Log.entryAdded') this.troubles.push(params.entry.text);
    if (method === 'Network.requestWillBeSent' && params.request.url !== this.#url) {
      this.troubles.push(`request for ${params.request.url}`);
    }
    if (method === 'Page.javascriptDialogOpening') {
      this.troubles.push('dialog');
      this.#send('Page.handleJavaScriptDialog', {accept: false});
    }
  }

  async #send(method, params = {}) {
    const id = ++this.#lastId;
    this.#browser.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.#session})}\0`);
    const [{result, error}] = await once(this.#events, String(id));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async open(file) {
    this.troubles = [];
    this.#url = pathToFileURL(file).href;
    await this.resize(1200);
    await Promise.all([once(this.#events, 'Page.loadEventFired'),
                       this.#send('Page.navigate', {url: this.#url})]);
  }

  resize(width) {
    return this.#send('Emulation.setDeviceMetricsOverride',
                      {width, height: 800, deviceScaleFactor: 1, mobile: false});
  }

  preferScheme(value) {
    return this.#send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value}]});
  }

  /** Calls `script` in the page, and returns what it does. */
  async run(script, ...args) {
    const expression = `(${script})(...${JSON.stringify(args)})`;
    const {result, exceptionDetails} =
        await this.#send('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true});
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  /** Moves the mouse to the first element that matches `selector` and holds `text`. */
  async hover(selector, text = '') {
    const place = await this.run(async (selector, text) => {
      const all = [...document.querySelectorAll(selector)];
      const element = all.find((each) => each.textContent.includes(text));
      element.scrollIntoView({block: 'center', inline: 'center'});
      await new Promise(requestAnimationFrame);
      const box = element.getBoundingClientRect();
      return {x: box.x + box.width / 2, y: box.y + box.height / 2};
    }, selector, text);
    await this.#send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...place});
    return place;
  }

  async click(selector, text) {
    const place = await this.hover(selector, text);
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.#send('Input.dispatchMouseEvent', {type, button: 'left', clickCount: 1, ...place});
    }
  }

  async close() {
    this.#session = undefined;
    await Promise.all([once(this.#browser, 'exit'), this.#send('Browser.close')]);
  }
}
