'use strict';

const { compare } = require('../io/compare.js');

module.exports = async () => [
  (await compare({ kind: 'cjk', atOnce: 1, rounds: 5, atLeast: 1 })).table,
];
