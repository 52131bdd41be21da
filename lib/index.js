'use strict';

const { close } = require('./calls/ledger.js');
const { stats } = require('./calls/stats.js');
const { configure } = require('./config.js');
const { EventEmitter, enableParallelListeners } = require('./emitter.js');
const { NexusError } = require('./errors.js');
const { metrics } = require('./express/metrics.js');
const { middleware } = require('./express/middleware.js');
const FileSystem = require('./io/file-system.js');
const IO = require('./io/index.js');
const Net = require('./net/index.js');
const { ParallelPromise } = require('./parallel/combinators.js');
const { map } = require('./parallel/map.js');
const { Context } = require('./runtime/context.js');
const { Module } = require('./runtime/module.js');
const { Scheduler } = require('./runtime/scheduler.js');
const { base64, hash, transcode } = require('./tasks/codecs.js');
const image = require('./tasks/image.js');
const qrcode = require('./tasks/qrcode/index.js');
const { atomic } = require('./values/atomic.js');
const { current, offload, run, task } = require('./workers/index.js');

enableParallelListeners(task);

/** @type {typeof import('../index.js').serve} */
const serve = (location, options) => require('./serve/index.js').serve(location, options);

const { all } = ParallelPromise;
const version = '0.1.0';
const script = require.main?.filename ?? process.argv[1] ?? '';

// Bare names only: that is the form in which Node finds named exports for `import`.
module.exports = {
  Context,
  EventEmitter,
  FileSystem,
  IO,
  Module,
  Net,
  NexusError,
  Promise: ParallelPromise,
  Scheduler,
  all,
  atomic,
  base64,
  close,
  configure,
  current,
  hash,
  image,
  map,
  metrics,
  middleware,
  offload,
  qrcode,
  run,
  script,
  serve,
  stats,
  task,
  transcode,
  version,
};
