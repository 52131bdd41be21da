'use strict';

const { close } = require('./calls/ledger.js');
const { stats } = require('./calls/stats.js');
const { configure } = require('./config.js');
const { NexusError } = require('./errors.js');
const { metrics } = require('./express/metrics.js');
const { middleware } = require('./express/middleware.js');
const qrcode = require('./tasks/qrcode/index.js');

// Bare names only: that is the form in which Node finds named exports for `import`.
/** @type {typeof import('../index.js')} */
module.exports = { NexusError, close, configure, metrics, middleware, qrcode, stats };
