'use strict';

// Sets the globals that a Nexus.js program expects.

const { inspect } = require('node:util');
const Nexus = require('./index.js');

globalThis.Nexus = Nexus;

console.inspect = (value, { depth = 5 } = {}) => {
  console.log('%s', inspect(value, { depth, breakLength: Infinity, compact: true, colors: false }));
};
