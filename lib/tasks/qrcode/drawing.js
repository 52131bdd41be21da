'use strict';

const { readControl, throwIfAborted } = require('../../calls/control.js');
const { checkOptions } = require('../../checks.js');
const { NativeTask } = require('../../native/pool.js');
const { readContent } = require('./content.js');

/** @import { Arguments } from '../../native/addon.js' */
/** @import { Options } from './picture.js' */

/** @type {NativeTask<any>} */
const renderTask = new NativeTask('qr.render');
/** @type {NativeTask<undefined>} */
const checkTask = new NativeTask('qr.check');

/** A request for a picture, read from a caller's arguments and ready to be drawn. */
class Drawing {
  #args;
  #length;
  #control;

  /**
   * @param {unknown} text
   * @param {Options | undefined} given
   * @param {(options: Options) => Arguments} readPicture
   * @param {'bytes' | 'string' | 'url'} form
   */
  constructor(text, given, readPicture, form) {
    const options = checkOptions(given);
    const { args, length } = readContent(text, options);
    this.#args = { content: args, picture: readPicture(options), form };
    this.#length = length;
    this.#control = readControl(options);
  }

  /** Throws now any error that the input would cause on the pool. */
  checked() {
    checkTask.runHere(this.#args);
    return this;
  }

  draw() {
    return renderTask.run(this.#args, this.#length, this.#control);
  }

  drawHere() {
    throwIfAborted(this.#control);
    return renderTask.runHere(this.#args);
  }
}

module.exports = { Drawing };
