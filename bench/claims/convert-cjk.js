'use strict';

// The conversion of convert.js with Chinese text, and the same rivals.
// Before each timed run of every contender, files of the same size are written and deleted, so that no
// run pays for memory that a virtual machine has given back to its host.

const { compare } = require('../io/compare.js');

module.exports = async () => [
  (await compare({ kind: 'cjk', atOnce: 1, rounds: 5, atLeast: 1 })).table,
];
