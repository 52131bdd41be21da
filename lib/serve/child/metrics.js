'use strict';

const { JOIN_INSTANCES, read } = require('../../express/metrics.js');
const { NO_SAMPLES } = require('../readings.js');

/** @import { Connections } from './connections.js' */
/** @import { Parent } from './parent.js' */

/**
 * Gives the parent this instance's figures, and `Nexus.metrics()` those of all instances.
 * @param {Parent} parent
 * @param {Connections} connections
 */
function shareMetrics(parent, connections) {
  let readTasks = () => read(NO_SAMPLES);

  function sendReading() {
    const { open, requests } = connections;
    parent.send({ nexus: 'reading', reading: { ...readTasks(), connections: open, requests } });
  }

  /** @param {typeof readTasks} readWithDelay */
  function joinInstances(readWithDelay) {
    readTasks = readWithDelay;
    return async () => (await parent.ask({ nexus: 'gather' })).overview;
  }

  Object.defineProperty(process, JOIN_INSTANCES, { value: joinInstances });
  parent.on('read', sendReading);
  process.on('exit', sendReading);
}

module.exports = { shareMetrics };
