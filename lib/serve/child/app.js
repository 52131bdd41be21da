'use strict';

// Loads the user's app, and waits until it has a server on the served port.

const { runInNewContext } = require('node:vm');
const { SERVED_ENTRY } = require('../../capture/files.js');
const { invalidArgument } = require('../../errors.js');
const { clearTimeout, setImmediate, setTimeout } = require('../../timers.js');
const { loadFile } = require('../../workers/shared/load-file.js');
const { packError } = require('../protocol.js');
const { locate } = require('./locate.js');
const { isHttpServer } = require('./servers.js');

/** @import { InstanceConfig } from '../protocol.js' */
/** @import { Parent } from './parent.js' */
/** @import { Servable, Servers } from './servers.js' */

/** The milliseconds for which a busy app with an export may still call `listen`, at the first start. */
const LISTEN_WAIT = 2000;
/** The same for one that is going to name a host which its files do not show. */
const UNKNOWN_HOST_WAIT = 30_000;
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
 * @returns {Promise<boolean>} Whether it was interrupted.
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
  // Node emits `beforeExit` again only if the event loop has had another turn.
  setImmediate(() => {});
  process.emit = emitUnlessIdle;
  process.channel?.unref();
  const isInterrupted = await Promise.race([interruption.then(() => true), idle.then(() => false)]);
  process.channel?.ref();
  clearTimeout(timer);
  onIdle = undefined;
  if (process.emit === emitUnlessIdle) process.emit = emit;
  return isInterrupted;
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
 * Chooses the host for the export of an app that has not asked for the port. Where its files leave
 * that in doubt, it is loopback, since a port can be opened later but an exposure cannot be undone.
 * @param {InstanceConfig} config
 * @param {string} file
 * @param {Servable} exported
 * @param {Promise<unknown>} asked Resolves when the app asks after all.
 */
async function hostFor(config, file, exported, asked) {
  const { UNKNOWN, plannedHost } = require('./planned-host.js');
  const { host, isGuarded } = await plannedHost(file, exported, config.port);
  if (host !== UNKNOWN) return host;
  // A port that is in use already is not changed on a guess.
  if (config.address) return undefined;
  const wait = isGuarded ? 0 : Math.min(UNKNOWN_HOST_WAIT, config.startTimeout / 2);
  const hasAsked = await waitUntilIdle(asked, wait);
  if (!hasAsked && process.env.NEXUS_INSTANCE === '0') {
    console.error(
      `nexus: the host in the listen() of ${file} cannot be read from its code, so it is served on 127.0.0.1. Give serve a host to change that`,
    );
  }
  return '127.0.0.1';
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
    if (!config.address) await waitUntilIdle(asked, Math.min(LISTEN_WAIT, config.startTimeout / 4));
    const host =
      hasAsked || config.hasExplicitHost ? undefined : await hostFor(config, file, found, asked);
    if (!hasAsked) await servers.serveExport(found, host);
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
