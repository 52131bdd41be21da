'use strict';

// Loads the user's app, and waits until it has a server on the served port.

const { runInNewContext } = require('node:vm');
const { SERVED_ENTRY } = require('../../capture/files.js');
const { invalidArgument } = require('../../errors.js');
const { clearTimeout, setTimeout } = require('../../timers.js');
const { loadFile } = require('../../workers/shared/load-file.js');
const { packError } = require('../protocol.js');
const { guardedHosts } = require('./guarded-host.js');
const { locate } = require('./locate.js');
const { isHttpServer } = require('./servers.js');

/** @import { InstanceConfig } from '../protocol.js' */
/** @import { Parent } from './parent.js' */
/** @import { Servable, Servers } from './servers.js' */

/** The milliseconds after which an app that has no export and does not listen is reported. */
const NOTICE_AFTER = 5000;
/** The milliseconds that the parent gets to open the app's other ports, while the app seems idle. */
const OTHER_PORT_WAIT = 500;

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

/** @type {(value: unknown) => value is Servable} */
const isServable = (value) => typeof value === 'function' || isHttpServer(value);

/**
 * Waits until the app has nothing left to do, which is when plain Node would exit. The app's own
 * `beforeExit` listeners do not hear of it, since the instance goes on.
 * @param {Promise<unknown>} interruption
 * @param {number} timeout
 */
async function waitUntilIdle(interruption, timeout = Infinity) {
  const { emit } = process;
  /** @type {((value?: unknown) => void) | undefined} */
  let onIdle;
  /** @type {any} */
  const emitUnlessIdle = (/** @type {unknown[]} */ ...args) =>
    onIdle && args[0] === 'beforeExit' ? onIdle() : Reflect.apply(emit, process, args);
  const idle = new Promise((resolve) => {
    onIdle = resolve;
  });
  const timer = timeout === Infinity ? undefined : setTimeout(() => onIdle?.(), timeout).unref();
  process.emit = emitUnlessIdle;
  process.channel?.unref();
  await Promise.race([idle, interruption]);
  process.channel?.ref();
  clearTimeout(timer);
  onIdle = undefined;
  if (process.emit === emitUnlessIdle) process.emit = emit;
}

/**
 * @param {InstanceConfig} config
 * @param {Servers} servers
 * @param {unknown} exported
 */
function nothingToServe({ file }, servers, exported) {
  const ports = [...servers.elsewhere.values()].flatMap(({ port }) => port ?? []);
  const instead = ports.length > 0 ? `, and not on ${ports.join(' and ')} alone` : '';
  return invalidArgument(
    `Unless the app listens on process.env.PORT${instead}, the export of ${file}`,
    'an Express app, a request listener or an http.Server (as in `module.exports = app`)',
    exported,
  );
}

/**
 * Resolves once a server takes connections.
 * @param {InstanceConfig} config
 * @param {Servers} servers
 * @param {Parent} parent
 */
async function startApp(config, servers, parent) {
  const { file, mustImport } = locate(config.file);
  let hasAsked = false;
  const asked = new Promise((resolve) => {
    servers.once('listen', () => {
      hasAsked = true;
      // On a worker of the pool it would listen again, so tasks must not load it.
      Object.defineProperty(process, SERVED_ENTRY, { value: file, configurable: true });
      resolve(undefined);
    });
  });
  const listening = new Promise((resolve) => servers.once('listening', resolve));

  const loaded = await loadFile(file, mustImport).catch(rethrowLocated);
  const exported = await loaded.exports;
  const found = isServable(exported) ? exported : await (exported?.default ?? exported?.app);
  if (hasAsked) return listening;

  if (isServable(found)) {
    // The app may be connecting to something, and ask for loopback after that.
    if (config.listenWait > 0) await waitUntilIdle(asked, config.listenWait);
    if (!hasAsked)
      await servers.serveExport(found, config.hasExplicitHost ? [] : guardedHosts(file));
    return listening;
  }

  const failure = () => nothingToServe(config, servers, found ?? exported);
  parent.send({ nexus: 'waiting', error: packError(failure()) });
  const notice = setTimeout(() => {
    console.error(`nexus: waiting for ${file} to listen on process.env.PORT, as it exports no app`);
  }, NOTICE_AFTER).unref();
  await waitUntilIdle(asked);
  const pause = setTimeout(() => {}, OTHER_PORT_WAIT);
  await waitUntilIdle(asked);
  for (const timer of [notice, pause]) clearTimeout(timer);
  if (!hasAsked) throw failure();
  return listening;
}

module.exports = { startApp };
