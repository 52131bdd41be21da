'use strict';

// The work that every pool is given.

/** @param {unknown} value */
exports.echo = (value) => value;

/** @param {number} rounds Of integer mixing, a nanosecond or two each. */
exports.burn = (rounds) => {
  let state = rounds;
  for (let round = 0; round < rounds; round++)
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 1) | 0;
  return state;
};
