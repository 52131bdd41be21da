'use strict';

const { EventEmitter } = require('node:events');
const { checkDuration, checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { countBlock } = require('./counts.js');
const { Observer } = require('./observer.js');
const { typicalStack } = require('./stacks.js');

/** @import * as Public from '../../index.js' */
/** @import { Observation } from './observer.js' */

const DEFAULT_THRESHOLD = 50;
const DEFAULT_STUCK_AFTER = 2000;

/** @type {Set<Monitor>} The first feeds the metrics, so that no block is counted twice. */
const running = new Set();

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkThreshold(name, value) {
  if (typeof value === 'number' && value >= 1 && value < Infinity) return value;
  throw invalidArgument(name, 'a number of milliseconds, at least 1', value);
}

/** @extends {EventEmitter<{ block: [block: Public.Block] }>} */
class Monitor extends EventEmitter {
  #isStopped = false;
  #observer;

  /**
   * @param {number} threshold
   * @param {number} stuckAfter
   */
  constructor(threshold, stuckAfter) {
    super();
    this.#observer = new Observer({
      shortest: threshold,
      sampleAfter: Math.min(Math.max(threshold / 2, 2), 100),
      interval: Math.min(Math.max(threshold / 5, 2), 20),
      stuckAfter,
      onHolds: (observations) => {
        for (const observation of observations) this.#report(observation);
      },
    });
    running.add(this);
    process.on('exit', this.stop);
  }

  stop = () => {
    if (this.#isStopped) return;
    this.#isStopped = true;
    process.off('exit', this.stop);
    try {
      this.#observer.stop();
    } finally {
      running.delete(this);
    }
  };

  /** @param {Observation} observation */
  #report({ route, duration, stacks }) {
    const stack = typicalStack(stacks).map(({ function: name, file, line, column }) => ({
      function: name,
      file,
      line,
      column,
    }));
    /** @type {Public.Block} */
    const block = { duration, route: route?.name ?? null, stack };
    const [first] = running;
    if (first === this) countBlock(block);
    this.emit('block', block);
  }
}

/** @type {typeof Public.monitor} */
function monitor(given) {
  const options = checkOptions(given, ['threshold', 'stuckAfter']);
  const threshold = checkThreshold('threshold', options.threshold ?? DEFAULT_THRESHOLD);
  const stuckAfter = options.stuckAfter ?? Math.max(DEFAULT_STUCK_AFTER, threshold);
  return new Monitor(threshold, checkDuration('stuckAfter', stuckAfter));
}

module.exports = { DEFAULT_STUCK_AFTER, DEFAULT_THRESHOLD, checkThreshold, monitor };
