'use strict';

const http = require('node:http');
const { isIPv6 } = require('node:net');
const { runInNewContext } = require('node:vm');
const { SERVED_ENTRY } = require('../../capture/files.js');
const { invalidArgument } = require('../../errors.js');
const { loadFile } = require('../../workers/shared/load-file.js');
const { locate } = require('./locate.js');

/** @import { Setup } from '../protocol.js' */

/**
 * Node keeps the place of a syntax error in an ES module out of the stack, until the error is
 * uncaught or leaves a `vm` script.
 * @param {unknown} error
 * @returns {never}
 */
function rethrowLocated(error) {
  if (error instanceof SyntaxError && topFrame(error).includes('node:internal/modules/esm')) {
    runInNewContext('throw error', { error });
  }
  throw error;
}

/** @param {Error} error */
const topFrame = (error) => /^ +at .*/m.exec(error.stack ?? '')?.[0] ?? '';

/** @type {(value: unknown) => value is http.RequestListener | http.Server} */
const isServable = (value) => typeof value === 'function' || value instanceof http.Server;

/** The user's app, and the `http.Server` that answers for it. That server holds no port. */
class App {
  #setup;
  #leave;
  /** @type {http.Server | undefined} */
  server;

  /**
   * @param {Setup} setup
   * @param {() => Promise<void>} leave Has this instance drained, and resolves when it is.
   */
  constructor(setup, leave) {
    this.#setup = setup;
    this.#leave = leave;
  }

  async load() {
    const { file, mustImport } = locate(this.#setup.file);
    this.#catchListen(file);
    const loaded = await loadFile(file, mustImport).catch(rethrowLocated);
    const exported = await loaded.exports;
    const found = isServable(exported) ? exported : await (exported?.default ?? exported?.app);
    if (this.server) return;
    if (!isServable(found)) {
      const expected =
        'an Express app, a request listener or an http.Server (as in `module.exports = app`)';
      throw invalidArgument(`The export of ${this.#setup.file}`, expected, found ?? exported);
    }
    this.#adopt(found instanceof http.Server ? found : http.createServer(found));
  }

  /**
   * Many apps call `listen` as they load. The served port is the parent's, so a server that asks for
   * it gets this instance's connections instead, and keeps its timeouts and `upgrade` listeners.
   * @param {string} file The app's.
   */
  #catchListen(file) {
    const { listen } = http.Server.prototype;
    const app = this;
    /** @this {http.Server} @param {any[]} args */
    http.Server.prototype.listen = function listenOrAdopt(...args) {
      const [first] = args;
      const isServed = Number(first?.port ?? first) === app.#setup.port;
      if (!isServed) return Reflect.apply(listen, this, args);
      if (typeof args.at(-1) === 'function') this.once('listening', args.at(-1));
      // On a worker of the pool it would listen again, so tasks must not load it.
      Object.defineProperty(process, SERVED_ENTRY, { value: file, configurable: true });
      app.#adopt(this);
      return this;
    };
  }

  /** @param {http.Server} server */
  #adopt(server) {
    this.server = server;
    if (server.listening) return;
    const { host, port } = this.#setup;
    Object.defineProperty(server, 'listening', { value: true, configurable: true });
    server.address = () => ({ address: host, family: isIPv6(host) ? 'IPv6' : 'IPv4', port });
    server.close = (callback) => {
      this.#leave().then(() => {
        server.emit('close');
        callback?.();
      });
      return server;
    };
    // On this event the server starts to enforce `headersTimeout` and `requestTimeout`.
    process.nextTick(() => server.emit('listening'));
  }
}

module.exports = { App };
