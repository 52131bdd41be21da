'use strict';

// A fixed amount of work. A loop that watched the clock would count time spent off the CPU as work.

/** @param {number} rounds */
function burn(rounds) {
  let state = 1;
  for (let round = 0; round < rounds; round++)
    state = (Math.imul(state ^ (state >>> 15), 48271) + 1) | 0;
  return state;
}

/** The rounds that take so many milliseconds on this machine. */
function roundsFor(milliseconds) {
  const rounds = 2_000_000;
  const times = Array.from({ length: 30 }, () => {
    const start = performance.now();
    burn(rounds);
    return performance.now() - start;
  });
  return Math.round((rounds * milliseconds) / Math.min(...times));
}

module.exports = { burn, roundsFor };
