'use strict';

require('./closure.js');
require('./copier.js');
const { canInspect } = require('./internals.js');
const { indexBuiltIns } = require('./origins.js');
const { Subject } = require('./subject.js');

/**
 * Does the part of a capture that does not depend on the values of the function's variables.
 * @param {Function} fn
 * @returns {boolean} Whether that leaves nothing to load for any other function.
 */
function prepareCapture(fn) {
  try {
    if (new Subject(fn).isSelfContained) return false;
  } catch {
    return false; // Its first call will say why it cannot be parsed.
  }
  canInspect();
  indexBuiltIns();
  return true;
}

module.exports = { prepareCapture };
