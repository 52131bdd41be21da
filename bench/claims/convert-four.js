'use strict';

// Four of the conversions of convert.js at once, with the same rivals. Each round writes 3.2 GB.
// Before each timed run of every contender, files of the same size are written and deleted, so that no
// run pays for memory that a virtual machine has given back to its host.

const { compare } = require('../io/compare.js');

module.exports = async () => [
  (await compare({ kind: 'ascii', atOnce: 4, rounds: 5, atLeast: 1 })).table,
];
