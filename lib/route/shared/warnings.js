'use strict';

// A route's warnings are about how the app is put together, so each is said once.

/** @type {Set<string>} */
const said = new Set();

/**
 * @param {string} code
 * @param {string} message
 */
function warnOnce(code, message) {
  if (said.has(message)) return;
  said.add(message);
  process.emitWarning(message, { code });
}

module.exports = { warnOnce };
