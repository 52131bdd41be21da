'use strict';

const { Closure } = require('./closure.js');

/**
 * Says what a function would need before it could run as a task. It starts no thread.
 * @param {Function} fn
 * @returns {string | undefined} The refusal with its edit, or nothing if it can move as it is.
 */
function adviseMove(fn) {
  try {
    new Closure({ fn });
  } catch (error) {
    return String(Object(error).message);
  }
}

module.exports = { adviseMove };
