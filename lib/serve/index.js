'use strict';

const cluster = /** @type {import('node:cluster').Cluster} */ (
  /** @type {unknown} */ (require('node:cluster'))
);
const { readCloseTimeout } = require('../calls/closing.js');
const { NexusError } = require('../errors.js');
const { readOptions } = require('./options.js');
const { handleSignals } = require('./signals.js');
const { Supervisor } = require('./supervisor.js');

/** @type {typeof import('../../index.js').serve} */
async function serve(location, options) {
  const settings = readOptions(location, options);
  if (!cluster.isPrimary) {
    const message =
      'Nexus.serve was called in an instance or another cluster worker. Call it from a file that ' +
      'the app does not load, or under `if (require.main === module)`. With pm2, use fork mode';
    throw new NexusError('ERR_NEXUS_INVALID_STATE', message);
  }
  const supervisor = new Supervisor(settings);
  const port = await supervisor.start();
  if (settings.signals) handleSignals(supervisor);
  return Object.freeze({
    port: port.number,
    get host() {
      return port.address;
    },
    reload: () => supervisor.reload(),
    stats: () => supervisor.stats(),
    /** @param {{ timeout?: number | undefined }} [given] */
    async close(given) {
      await supervisor.close(readCloseTimeout(given, settings.drainTimeout));
    },
  });
}

module.exports = { serve };
