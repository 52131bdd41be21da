'use strict';

// The arguments of `Nexus.image`.

const { checkBytes } = require('../bytes.js');
const { readControl } = require('../calls/control.js');
const { checkBoolean, checkInteger, checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { NativeTask } = require('../native/pool.js');
const { readColour } = require('./image-colour.js');

/** @import * as Public from '../../types/image.js' */

const CONTROLS = ['signal', 'timeout'];
const OPTIONS = [
  'width',
  'height',
  'fit',
  'withoutEnlargement',
  'background',
  'format',
  'quality',
  'maxPixels',
  ...CONTROLS,
];
const FITS = ['cover', 'contain', 'fill', 'inside', 'outside'];
const FORMATS = ['jpeg', 'jpg', 'png', 'webp'];
const MAX_SIDE = 65_500;
const MAX_PIXELS = 2 ** 28;
const MAX_MEMORY = 2 ** 32;

/** @type {NativeTask<Buffer>} */
const resizing = new NativeTask('image.resize');
/** @type {NativeTask<Awaited<ReturnType<typeof Public.metadata>>>} */
const describing = new NativeTask('image.metadata');

/**
 * @param {string} name
 * @param {string} value
 * @param {string[]} choices
 */
function checkChoice(name, value, choices) {
  if (choices.includes(value)) return value;
  throw invalidArgument(name, `one of ${choices.join(', ')}`, value);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkSide(name, value) {
  return value == null ? undefined : checkInteger(name, value, 1, MAX_SIDE);
}

/** @type {number | undefined} */
let memory;

/** The bytes that all running resizes may use: half of what the machine or the container has. */
function memoryLimit() {
  memory ??= Math.min(require('node:os').totalmem(), process.constrainedMemory() || Infinity);
  return Math.min(memory / 2, MAX_MEMORY);
}

/** @type {typeof Public.resize} */
async function resize(bytes, options) {
  const given = checkOptions(options, OPTIONS);
  const input = checkBytes('bytes', bytes);
  const args = {
    input,
    geometry: {
      width: checkSide('width', given.width),
      height: checkSide('height', given.height),
      fit: checkChoice('fit', given.fit ?? 'cover', FITS),
      withoutEnlargement: checkBoolean('withoutEnlargement', given.withoutEnlargement ?? false),
    },
    background: given.background == null ? undefined : readColour('background', given.background),
    format: given.format == null ? undefined : checkChoice('format', given.format, FORMATS),
    quality: checkInteger('quality', given.quality ?? 80, 1, 100),
    maxPixels: checkInteger('maxPixels', given.maxPixels ?? MAX_PIXELS, 1, Infinity),
    maxMemory: memoryLimit(),
  };
  return resizing.run(args, input.length, readControl(given));
}

/** @type {typeof Public.metadata} */
async function metadata(bytes, options) {
  const control = readControl(checkOptions(options, CONTROLS));
  const input = checkBytes('bytes', bytes);
  return describing.run({ input }, input.length, control);
}

module.exports = { metadata, resize };
