'use strict';

// Loaded now: it reports a missing addon, and its callbacks keep the async context that it is loaded
// in, which must not be some request's. What most programs never use loads at first use.
require('./native/channel.js');

const { close } = require('./calls/ledger.js');
const { stats } = require('./calls/stats.js');
const { configure } = require('./config.js');
const { EventEmitter, enableParallelListeners } = require('./emitter.js');
const { NexusError } = require('./errors.js');
const { lazy, lazyFunction } = require('./lazy.js');
const { ParallelPromise } = require('./parallel/combinators.js');
const { map } = require('./parallel/map.js');
const { current, offload, run, task } = require('./workers/index.js');

enableParallelListeners(task);

const atomic = lazyFunction('atomic', () => require('./values/atomic.js'));
const hash = lazyFunction('hash', () => require('./tasks/codecs.js'));
const metrics = Object.assign(
  lazyFunction('metrics', () => require('./express/metrics.js')),
  { register: lazyFunction('register', () => require('./express/prom-client.js')) },
);
const middleware = lazyFunction('middleware', () => require('./express/middleware.js'));
const monitor = lazyFunction('monitor', () => require('./monitor/index.js'));
const onMain = lazyFunction('onMain', () => require('./workers/on-main/index.js'));
const pool = lazyFunction('pool', () => require('./pool.js'));
const route = lazyFunction('route', () => require('./route/index.js'));
const serve = lazyFunction('serve', () => require('./serve/index.js'));
const setup = lazyFunction('setup', () => require('./workers/setup.js'));
const transcode = lazyFunction('transcode', () => require('./tasks/codecs.js'));
const warm = lazyFunction('warm', () => require('./workers/warm.js'));

const { all } = ParallelPromise;
const version = '0.1.0';
const script = require.main?.filename ?? process.argv[1] ?? '';
/** @type {any} Keeps the place of a name that `lazy` defines below. */
const below = undefined;

// Bare names only: that is the form in which Node finds named exports for `import`.
module.exports = {
  Context: below,
  EventEmitter,
  FileSystem: below,
  IO: below,
  Module: below,
  Net: below,
  NexusError,
  Promise: ParallelPromise,
  Scheduler: below,
  all,
  atomic,
  base64: below,
  close,
  configure,
  current,
  hash,
  image: below,
  map,
  metrics,
  middleware,
  monitor,
  offload,
  onMain,
  pool,
  qrcode: below,
  route,
  run,
  script,
  serve,
  setup,
  stats,
  task,
  transcode,
  version,
  warm,
};

lazy(
  {
    Context: () => require('./runtime/context.js').Context,
    FileSystem: () => require('./io/file-system.js'),
    IO: () => require('./io/index.js'),
    Module: () => require('./runtime/module.js').Module,
    Net: () => require('./net/index.js'),
    Scheduler: () => require('./runtime/scheduler.js').Scheduler,
    base64: () => require('./tasks/codecs.js').base64,
    image: () => require('./tasks/image.js'),
    qrcode: () => require('./tasks/qrcode/index.js'),
  },
  module.exports,
);
