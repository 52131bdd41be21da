'use strict';

// The calls of `qrcode`, with its conventions for callbacks and errors.
//
// Wherever `qrcode` reports bad input before it returns, so do we. A callback that rethrows, or a
// stream with no error listener, then throws into the route handler, where Express catches it. A
// moment later the same throw would end the process.

const { invalidArgument, misuse } = require('../../errors.js');
const { create } = require('./create.js');
const { Drawing } = require('./drawing.js');
const picture = require('./picture.js');

/** @import * as Public from '../../../types/qrcode.js' */
/** @import { Options } from './picture.js' */
/** @typedef {(error: any, value?: any) => void} Callback */

const SVG_PROLOG =
  '<?xml version="1.0" encoding="utf-8"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" ' +
  '"http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd">';

/** @param {unknown} text */
function requireText(text) {
  if (text === undefined) throw misuse('String required as first argument');
}

/**
 * Sorts out the trailing `options?, callback?`.
 * @param {any} options
 * @param {any} callback
 * @returns {[Options | undefined, Callback | undefined]}
 */
function readTail(options, callback) {
  if (typeof callback === 'function') return [options, callback];
  if (typeof options === 'function') return [undefined, options];
  // `texts.map(QRCode.toDataURL)` passes an index and the array.
  return [Array.isArray(callback) ? undefined : options || undefined, undefined];
}

/**
 * Draws on the pool, and answers by callback or else by promise.
 * @param {() => Drawing} read
 * @param {Callback | undefined} callback
 * @param {(drawing: Drawing) => Promise<unknown>} [draw]
 * @returns {any}
 */
function answerLater(read, callback, draw = (drawing) => drawing.draw()) {
  let result;
  try {
    result = draw(callback ? read().checked() : read());
  } catch (error) {
    return callback ? void callback(error) : Promise.reject(error);
  }
  if (!callback) return result;
  // Leaving the promise chain makes a throw in the callback an exception, not a rejection.
  result.then(
    (value) => process.nextTick(callback, null, value),
    (error) => process.nextTick(callback, error),
  );
}

/**
 * Works on this thread, and answers by callback or else by promise.
 * @param {() => unknown} work
 * @param {Callback | undefined} callback
 * @returns {any}
 */
function answerNow(work, callback) {
  if (!callback) return new Promise((resolve) => resolve(work()));
  let value;
  try {
    value = work();
  } catch (error) {
    return void callback(error);
  }
  callback(null, value);
}

/** @param {Options} options */
function imagePicture(options) {
  const { type } = options;
  if (type === 'utf8' || type === 'txt') {
    throw invalidArgument('type', 'an image type (toString gives text)', type);
  }
  return type === 'svg' ? picture.svg(options) : picture.png(options);
}

/** @param {Options} options */
function stringPicture(options) {
  if (options.type === 'svg') return picture.svg(options);
  return options.type === 'terminal' ? picture.terminal(options) : picture.utf8(options);
}

/**
 * @param {unknown} text
 * @param {unknown} [second]
 * @param {unknown} [third]
 */
function toDataURL(text, second, third) {
  requireText(text);
  const [options, callback] = readTail(second, third);
  return answerLater(() => new Drawing(text, options, imagePicture, 'url'), callback);
}

/**
 * @param {unknown} text
 * @param {unknown} [second]
 * @param {unknown} [third]
 */
function toBuffer(text, second, third) {
  requireText(text);
  const [options, callback] = readTail(second, third);
  return answerLater(() => new Drawing(text, options, imagePicture, 'bytes'), callback);
}

/**
 * @param {unknown} text
 * @param {unknown} [second]
 * @param {unknown} [third]
 */
// biome-ignore lint/suspicious/noShadowRestrictedNames: the name is `qrcode`'s
function toString(text, second, third) {
  requireText(text);
  const [options, callback] = readTail(second, third);
  const read = () => new Drawing(text, options, stringPicture, 'string');
  // Programs rely on `qrcode` calling this callback before it returns.
  return callback ? answerNow(() => read().drawHere(), callback) : answerLater(read, undefined);
}

/**
 * @param {unknown} path
 * @param {unknown} text
 * @param {unknown} [third]
 * @param {unknown} [fourth]
 */
function toFile(path, text, third, fourth) {
  if (typeof path !== 'string' || (typeof text !== 'string' && typeof text !== 'object')) {
    throw misuse('Invalid argument');
  }
  const [options, callback] = readTail(third, fourth);
  const type = options?.type || /.\.([^.]*)$/.exec(path)?.[1].toLowerCase();
  const isText = type === 'txt' || type === 'utf8';
  const readPicture = type === 'svg' ? picture.svg : isText ? picture.utf8 : picture.png;
  /** @param {Drawing} drawing */
  const write = async (drawing) => {
    const bytes = await drawing.draw();
    await require('node:fs/promises').writeFile(path, type === 'svg' ? SVG_PROLOG + bytes : bytes);
  };
  return answerLater(() => new Drawing(text, options, readPicture, 'bytes'), callback, write);
}

/**
 * @param {import('node:stream').Writable} stream
 * @param {[text?: unknown, options?: Options]} rest
 */
function toFileStream(stream, ...rest) {
  if (rest.length === 0) throw misuse('Too few arguments provided');
  const [text, options] = rest;
  requireText(text);
  if (typeof stream?.write !== 'function' || typeof stream.emit !== 'function') {
    throw invalidArgument('stream', 'a writable stream', stream);
  }
  let returned = false;
  /** @type {Callback} */
  const deliver = (error, bytes) => {
    if (bytes) require('node:stream').Readable.from([bytes]).pipe(stream);
    // A late error, such as overload, must not end the process for want of a listener.
    else if (returned && stream.listenerCount('error') === 0) stream.destroy(error);
    else stream.emit('error', error);
  };
  answerLater(() => new Drawing(text, options, picture.png, 'bytes'), deliver);
  returned = true;
}

/**
 * Draws before it returns, as `qrcode` does, so that the caller can paint on top at once.
 * @param {Public.Canvas} canvas
 * @param {unknown} text
 * @param {unknown} [third]
 * @param {unknown} [fourth]
 */
function toCanvas(canvas, text, third, fourth) {
  const [options, callback] =
    typeof text === 'function' ? readTail(text, undefined) : readTail(third, fourth);
  return answerNow(() => {
    if (typeof canvas?.getContext !== 'function') {
      throw misuse('You need to specify a canvas element');
    }
    const pixels = new Drawing(text, options, picture.pixels, 'bytes').drawHere();
    const side = Math.sqrt(pixels.length / 4);
    canvas.width = side;
    canvas.height = side;
    canvas.style ??= {};
    Object.assign(canvas.style, { width: `${side}px`, height: `${side}px` });
    const context = canvas.getContext('2d');
    const image = context.createImageData(side, side);
    image.data.set(pixels);
    context.putImageData(image, 0, 0);
    return canvas;
  }, callback);
}

/** @type {typeof Public} */
module.exports = { create, toBuffer, toCanvas, toDataURL, toFile, toFileStream, toString };
