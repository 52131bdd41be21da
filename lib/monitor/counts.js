'use strict';

// The blocks by route, for the metrics. This file loads without the rest of the monitor.

const { Table, histogram, observe } = require('../calls/series.js');

const blocks = new Table(() => ({ duration: histogram() }));

/** @param {import('../../index.js').Block} block */
function countBlock({ route, duration }) {
  observe(blocks.row([route ?? '(none)']).duration, duration);
}

module.exports = { blocks, countBlock };
