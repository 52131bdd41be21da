'use strict';

// The task that a moved route is.

const { createRequire } = require('node:module');
const { parentScope } = require('../../calls/control.js');
const { Step } = require('../shared/protocol.js');
const { referencesIn } = require('../shared/unpack.js');
const { WorkerApp } = require('./app.js');
const { CapturedValues } = require('./captured.js');
const { Exchange } = require('./exchange.js');
const { loadHandlers, mountApps } = require('./handlers.js');
const { followLayers } = require('./layers.js');
const { Link } = require('./link.js');

/** @import { AppDescription } from '../describe-app.js' */
/** @import { Snapshot } from '../shared/protocol.js' */

/** Every change of a setting makes a new description, and the old one is never asked for again. */
const MOST_APPS = 100;

/** @type {Map<number, WorkerApp>} By the id of their description. */
const apps = new Map();

/**
 * The captured values that some gaps stand for.
 * @param {import('../shared/packer.js').Packed<unknown>} packed
 * @returns {number[]}
 */
function capturedIn([, gaps]) {
  return referencesIn(gaps).filter((reference) => typeof reference === 'number');
}

/**
 * Gets from the main thread what this worker lacks for a request.
 * @param {Link} link
 * @param {Snapshot} snapshot
 * @param {CapturedValues} captured
 */
async function fetchApp(link, snapshot, captured) {
  const signal = /** @type {AbortSignal} */ (parentScope.getStore()?.signal);
  let app = apps.get(snapshot.app);
  if (app && captured.take(app.needs).length > 0) app = undefined;
  /** @type {AppDescription | undefined} */
  const description = app ? undefined : await link.ask([Step.NEED_APP], signal);
  const ids = captured.take([
    ...capturedIn(snapshot.fields),
    ...(description ? capturedIn(description.parts) : []),
  ]);
  if (ids.length > 0) await captured.add(ids, await link.ask([Step.NEED_CAPTURED, ids], signal));
  // Requests that came together have each fetched it.
  app ??= apps.get(snapshot.app);
  if (app && captured.take(app.needs).length === 0) return app;

  app = new WorkerApp(/** @type {AppDescription} */ (description), captured);
  followLayers(app.express);
  if (apps.size >= MOST_APPS) apps.clear();
  apps.set(snapshot.app, app);
  return app;
}

/**
 * Runs when a worker loads the route, which `Nexus.warm` does ahead of the first request.
 * @param {{ handler?: Function[], file?: string, expresses?: string[] }} route
 */
async function prepare({ handler, file, expresses = [] }) {
  // Which Express the route belongs to shows only with a request, and loading one takes long.
  for (const each of expresses) createRequire(each)(each);
  const handlers = handler ?? (await loadHandlers(/** @type {string} */ (file)));

  /**
   * @param {string} outline
   * @param {Snapshot['fields']} fields
   */
  return function route(outline, fields) {
    /** @type {Snapshot} */
    const snapshot = JSON.parse(outline);
    snapshot.fields = fields;
    const link = new Link();
    const captured = new CapturedValues();
    /** @param {WorkerApp} app */
    const serve = (app) => {
      const exchange = new Exchange(link, snapshot, app, captured);
      mountApps(handlers, app.app, snapshot.texts.baseUrl);
      exchange.run(handlers);
      return link.outcome();
    };
    const app = apps.get(snapshot.app);
    const isReady =
      app && captured.take([...app.needs, ...capturedIn(snapshot.fields)]).length === 0;
    return isReady
      ? serve(app)
      : link.whileLoading(() => fetchApp(link, snapshot, captured)).then(serve);
  };
}

module.exports = { prepare };
