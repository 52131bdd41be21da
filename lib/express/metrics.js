'use strict';

const { checkCalled } = require('./check-called.js');
const { familiesOf, familiesOfAll } = require('./families.js');
const { loopDelay, loopDelayTotals } = require('./loop-delay.js');
const { read } = require('./reading.js');

/** @import { Overview } from '../serve/readings.js' */
/** @import { Family, Labels } from './families.js' */

/**
 * In an instance of `Nexus.serve`, `process` has a function under this key. It takes the way to read
 * this process, and gives the way to read all of them. The symbol is global because the app may
 * load another copy of this package than the one that serves it.
 */
const JOIN_INSTANCES = Symbol.for('nexus-parallel.joinInstances');

/** The first call starts the sampling of the event loop's delay. */
function readHere() {
  return read(loopDelay(), loopDelayTotals());
}

/** @param {Labels} labels */
function labelText(labels) {
  const pairs = Object.entries(labels).map(
    ([name, value]) => `${name}="${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return `{${pairs.join(',')}}`;
}

/** @param {Family[]} families */
function exposition(families) {
  const lines = families.flatMap(({ name, type, help, samples }) => [
    `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`,
    ...samples.map(
      ({ suffix = '', labels, value }) =>
        `${name}${suffix}${labels ? labelText(labels) : ''} ${value}\n`,
    ),
  ]);
  return lines.join('');
}

/** @returns {ReturnType<typeof import('../../index.js').metrics>} */
function metrics(/** @type {unknown} */ given = undefined) {
  checkCalled('metrics', given);
  // Sample from now on, so that the first scrape has something to show.
  loopDelay();
  /** @type {(() => Promise<Overview>) | undefined} */
  const readAll = Reflect.get(process, JOIN_INSTANCES)?.(readHere);
  return function nexusMetrics(_request, response) {
    response.setHeader('Content-Type', 'text/plain; version=0.0.4; charset=utf-8');
    response.setHeader('Cache-Control', 'no-store');
    if (!readAll) return void response.end(exposition(familiesOf(readHere())));
    readAll().then((overview) => {
      // A timeout middleware may have answered meanwhile.
      if (!response.writableEnded) response.end(exposition(familiesOfAll(overview)));
    });
  };
}

module.exports = { JOIN_INSTANCES, metrics, read, readHere };
