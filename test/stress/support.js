'use strict';

// What sets a long run apart from a short one. Child processes and workers inherit both settings.

const path = require('node:path');
const { fixture, output } = require('../support/child.js');

const SEED = Number(process.env.STRESS_SEED ?? 1);

/** The first under `npm test`, the second under `npm run stress`. */
const effort = (short, long) => (process.env.STRESS_LONG ? long : short);

/** Gives a function for repeatable whole numbers from 0 to below its argument. */
function dice(stream = 0) {
  let state = SEED + Math.imul(stream, 0x632be5ab);
  return (sides) => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) % sides;
  };
}

const scenarioFile = (name) => fixture(path.join('stress', `${name}.js`));

/** The output of a scenario, which has to end its process by itself and with success. */
function scenario(name, args = [], env = {}) {
  const timeout = effort(120_000, 600_000);
  return output(process.execPath, ['--expose-gc', scenarioFile(name), ...args], { timeout, env });
}

const linuxOnly = { skip: process.platform !== 'linux' && 'reads /proc' };

module.exports = { SEED, dice, effort, linuxOnly, scenario, scenarioFile };
