'use strict';

const { keepAlive } = require('../native/channel.js');

/** One reason for the process to stay alive, which may be set any number of times. */
class KeepAlive {
  held = false;

  /** @param {boolean} held */
  set(held) {
    if (held !== this.held) keepAlive(held);
    this.held = held;
  }
}

module.exports = { KeepAlive };
