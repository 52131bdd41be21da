'use strict';

// An instance's end of the channel to its parent.

const { EventEmitter } = require('node:events');
const { COMMAND } = require('../protocol.js');

/** @import { Handle } from '../handles.js' */
/** @import { Question, ToInstance, ToParent } from '../protocol.js' */
/** @typedef {Extract<ToInstance, { nexus: 'answer' }>} Answer */

/** It emits each of the parent's messages under the message's name, with any handle. */
class Parent extends EventEmitter {
  /** @type {Map<number, (answer: Answer) => void>} */
  #questions = new Map();
  #lastId = 0;

  constructor() {
    super();
    process.on('internalMessage', (message, handle) => {
      if (message.cmd === COMMAND) this.emit(message.nexus, message, handle);
    });
    this.on('answer', (answer) => {
      this.#questions.get(answer.id)?.(answer);
      this.#questions.delete(answer.id);
    });
    process.channel?.ref();
  }

  /**
   * @param {ToParent} message
   * @param {Handle} [handle] It is closed here once it has been sent.
   */
  send(message, handle) {
    // Without a parent, this process is about to exit.
    if (!process.connected) return;
    const sent = () => handle?.close();
    process.send?.({ cmd: COMMAND, ...message }, /** @type {any} */ (handle), undefined, sent);
  }

  /**
   * @param {Question} question
   * @returns {Promise<Answer>}
   */
  ask(question) {
    return new Promise((resolve) => {
      this.#questions.set(++this.#lastId, resolve);
      this.send({ ...question, id: this.#lastId });
    });
  }
}

module.exports = { Parent };
