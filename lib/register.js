'use strict';

// Sets the globals that a Nexus.js program expects.

const { inspect } = require('node:util');
const Nexus = require('./index.js');

// An assignment would make TypeScript type the global from here, and not from types/register.d.ts.
Object.assign(globalThis, { Nexus });

console.inspect = (value, { depth = 5 } = {}) => {
  console.log('%s', inspect(value, { depth, breakLength: Infinity, compact: true, colors: false }));
};
