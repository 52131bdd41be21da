'use strict';

exports.echo = (value) => value;

/** Arithmetic that takes a time in proportion to `rounds`. */
exports.burn = (rounds) => {
  let state = 1;
  for (let round = 0; round < rounds; round++) state = (Math.imul(state, 48_271) ^ round) | 0;
  return state;
};
