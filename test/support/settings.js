'use strict';

const { afterEach } = require('node:test');
const Nexus = require('nexus-parallel');
const { settings } = require('../../lib/config.js');
const { until } = require('./probes.js');

/** Gives each test of the file stopped pools and the same settings. */
function resetAfterEach(options) {
  Nexus.configure(options);
  const start = settings();
  afterEach(async () => {
    await Nexus.close({ timeout: 0 });
    // An aborted native task runs on until its next check.
    await until(() => Nexus.stats().running === 0);
    Nexus.configure(start);
  });
}

module.exports = { resetAfterEach };
