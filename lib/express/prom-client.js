'use strict';

// Adds our metrics to an app's prom-client registry. prom-client's own classes cannot be set to
// counts that were made elsewhere, so these are metrics by their shape, which is all that it asks.

const { invalidArgument } = require('../errors.js');
const { familiesOf } = require('./families.js');
const { readHere } = require('./metrics.js');

/** @import { Family } from './families.js' */

/** @type {Family[] | undefined} */
let current;

/** A registry asks each metric in one go. They share a reading, and so agree with each other. */
function currentFamilies() {
  if (!current) {
    Promise.resolve().then(() => {
      current = undefined;
    });
  }
  current ??= familiesOf(readHere());
  return current;
}

class Metric {
  /** How a cluster's `AggregatorRegistry` combines the processes. */
  aggregator;
  #index;

  /**
   * @param {Family} family
   * @param {number} index
   */
  constructor({ name, help, type }, index) {
    // For OpenMetrics, the registry takes `_total` off this.
    this.name = name;
    this.help = help;
    this.type = type;
    this.aggregator = name.endsWith('_seconds') && type !== 'histogram' ? 'max' : 'sum';
    this.#index = index;
  }

  async get() {
    const { name, help, type, aggregator } = this;
    const values = currentFamilies()[this.#index].samples.map(({ suffix, labels = {}, value }) => ({
      ...(suffix && { metricName: name + suffix }),
      labels,
      value,
    }));
    return { name, help, type, aggregator, values };
  }

  /** The counts are also those of `Nexus.stats`, which nothing resets. */
  reset() {}
}

/** @type {typeof import('../../index.js').metrics.register} */
function register(client, given) {
  const registry = /** @type {any} */ (given ?? client?.register);
  if (typeof registry?.registerMetric !== 'function') {
    throw given
      ? invalidArgument('registry', 'a prom-client Registry', given)
      : invalidArgument('client', 'the prom-client module', client);
  }
  for (const [index, family] of currentFamilies().entries()) {
    if (registry.getSingleMetric(family.name) instanceof Metric) continue;
    registry.registerMetric(new Metric(family, index));
  }
  current = undefined;
}

module.exports = { register };
