'use strict';

// `Nexus.pool`: the package's functions for JavaScript tasks, bound to a pool of their own.

const { Ledger, Totals } = require('./calls/ledger.js');
const { statsOf } = require('./calls/stats.js');
const { readPoolOptions } = require('./config.js');
const { allOn } = require('./parallel/combinators.js');
const { mapOn } = require('./parallel/map.js');
const { offloadOn, runOn, taskOn } = require('./workers/index.js');
const { Pool, pools } = require('./workers/pool.js');
const { warmOn } = require('./workers/warm.js');

/** @import * as Public from '../index.js' */

let made = 0;

/** @type {typeof Public.pool} */
function pool(options) {
  const settings = readPoolOptions(options, `pool-${made + 1}`);
  made++;
  const totals = new Totals();
  const ledger = new Ledger(() => settings, totals);
  const own = new Pool(() => settings, ledger);
  /** @type {Public.Pool} */
  const api = {
    name: settings.name,
    task: (fn, given) => taskOn(own, fn, given),
    run: (fn, ...args) => runOn(own, fn, args),
    offload: (location, given) => offloadOn(own, location, given),
    route: (/** @type {unknown} */ handler, /** @type {Public.RouteOptions | undefined} */ given) =>
      require('./route/index.js').routeOn(own, handler, given),
    all: allOn(own),
    map: (items, fn, given) => mapOn(own, items, fn, given),
    warm: (...targets) => warmOn(own, targets),
    stats: () => statsOf(ledger, totals),
    close: (given) => ledger.close(given),
  };
  pools.set(api, own);
  return api;
}

module.exports = { pool };
