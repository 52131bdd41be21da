'use strict';

// Reads how a code is to look, into Rust's `PictureArgs`.

const { NexusError, excerpt, invalidArgument, misuse } = require('../../errors.js');

/** @import { Arguments } from '../../native/addon.js' */
/** @typedef {Record<string, any>} Options What the caller passed, not yet checked. */
/** @typedef {{ digits: string, alpha: number, rgba: number }} Color */

/** Rust holds the size that results from `scale` to the same figure. */
const MAX_WIDTH = 16_384;
const MAX_MARGIN = 1000;
/** The modules along the smallest symbol. `qrcode` ignores a `width` below it. */
const MIN_WIDTH = 21;
const PNG_COLOR_TYPES = [0, 2, 4, 6];

/**
 * @param {unknown} value
 * @returns {Color}
 */
function readColor(value) {
  if (typeof value !== 'string' && typeof value !== 'number') {
    throw misuse('Color should be defined as hex string');
  }
  const given = /^#?([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.exec(String(value))?.[1];
  if (!given) {
    const message = `Invalid hex color: ${excerpt(String(value))}`;
    throw misuse(message);
  }
  const full = (given.length < 6 ? given.replace(/./g, '$&$&') : given).padEnd(8, 'f');
  const rgba = Number.parseInt(full, 16);
  return { digits: full.slice(0, 6), alpha: rgba & 0xff, rgba };
}

const BLACK = readColor('000000');
const WHITE = readColor('ffffff');

/**
 * Options often come from a query string, so numeric strings count.
 * @param {unknown} value
 */
function toNumber(value) {
  return ['number', 'string', 'boolean'].includes(typeof value) ? Number(value) : Number.NaN;
}

/**
 * @param {string} name
 * @param {number} value
 * @param {number} limit
 */
function checkLimit(name, value, limit) {
  if (value <= limit) return value;
  throw new NexusError('ERR_NEXUS_TOO_LARGE', `${name} is ${value}, and the limit is ${limit}`);
}

/**
 * The options that all pictures but the terminal's share.
 * @param {Options} options
 */
function readStyle(options) {
  const margin = toNumber(options.margin ?? 4);
  if (Number.isNaN(margin)) throw invalidArgument('margin', 'a number', options.margin);
  const width = toNumber(options.width);
  const { dark, light } = options.color || {};
  return {
    margin: margin < 0 ? 4 : checkLimit('margin', margin, MAX_MARGIN),
    width: width >= MIN_WIDTH ? checkLimit('width', width, MAX_WIDTH) : undefined,
    dark: dark ? readColor(dark) : BLACK,
    light: light ? readColor(light) : WHITE,
  };
}

/** @param {Options} options */
function readRaster(options) {
  const { margin, width, dark, light } = readStyle(options);
  const scale = width ? 4 : toNumber(options.scale || 4);
  if (!(scale > 0)) throw invalidArgument('scale', 'a number above 0', options.scale);
  return {
    margin,
    scale: checkLimit('scale', scale, MAX_WIDTH),
    width,
    dark: dark.rgba,
    light: light.rgba,
  };
}

/** @type {(options: Options) => Arguments} */
function pixels(options) {
  return { kind: 'pixels', raster: readRaster(options) };
}

/** @type {(options: Options) => Arguments} */
function png(options) {
  const picture = { kind: 'png', raster: readRaster(options) };
  if (!options.rendererOpts) return picture;
  const { colorType, deflateLevel: level } = options.rendererOpts;
  if (colorType != null && !PNG_COLOR_TYPES.includes(colorType)) {
    throw invalidArgument('rendererOpts.colorType', '0, 2, 4 or 6', colorType);
  }
  if (level != null && !(Number.isInteger(level) && level >= -1 && level <= 9)) {
    throw invalidArgument('rendererOpts.deflateLevel', 'an integer from -1 to 9', level);
  }
  return { ...picture, colorType, deflateLevel: level === -1 ? undefined : level };
}

/** @type {(options: Options) => Arguments} */
function svg(options) {
  return { kind: 'svg', ...readStyle(options) };
}

/** @type {(options: Options) => Arguments} */
function utf8(options) {
  const { margin, dark, light } = readStyle(options);
  const inverted = dark.digits === 'ffffff' || light.digits === '000000';
  return { kind: 'utf8', margin: Math.ceil(margin), inverted };
}

/** @type {(options: Options) => Arguments} */
function terminal(options) {
  return { kind: options.small ? 'smallTerminal' : 'terminal', inverted: Boolean(options.inverse) };
}

module.exports = { pixels, png, svg, terminal, utf8 };
