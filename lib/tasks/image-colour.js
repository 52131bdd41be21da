'use strict';

// The forms in which a colour is given.

const { invalidArgument } = require('../errors.js');

/**
 * A name, which Rust looks up, or else red, green, blue and alpha from 0 to 255.
 * @param {string} name
 * @param {import('../../types/image.js').Colour} colour
 * @returns {string | number[]}
 */
function readColour(name, colour) {
  if (typeof colour === 'string' && colour.length <= 100) return colour;
  const { r, g, b, alpha = 1 } = Object(colour);
  const within = (/** @type {unknown} */ value, most = 255) =>
    typeof value === 'number' && value >= 0 && value <= most;
  if (within(r) && within(g) && within(b) && within(alpha, 1)) {
    return [r, g, b, alpha * 255].map(Math.round);
  }
  throw invalidArgument(name, 'a CSS colour, or { r, g, b } to 255 with an alpha to 1', colour);
}

module.exports = { readColour };
