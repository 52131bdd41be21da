'use strict';

const { compare } = require('../io/compare.js');

module.exports = async () => [
  (await compare({ kind: 'ascii', atOnce: 4, rounds: 5, atLeast: 1 })).table,
];
