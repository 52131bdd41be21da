'use strict';

// Finds the file of the Express that an app was made with. A name would not do: an app may have two
// versions of Express, or one under an alias.

const { NexusError } = require('../errors.js');
const { peek } = require('./shared/prototypes.js');

/**
 * Every copy of Express that this thread has loaded.
 * @returns {Map<any, string>} The file of each.
 */
function loadedExpresses() {
  const found = new Map();
  for (const file of Object.keys(require.cache)) {
    if (!/[/\\]lib[/\\]express\.js$/.test(file)) continue;
    const exports = require.cache[file]?.exports;
    if (typeof exports === 'function' && peek(exports, 'application') && peek(exports, 'request'))
      found.set(exports, file);
  }
  return found;
}

/**
 * @param {any} app
 * @returns {{ express: any, file: string }}
 */
function findExpress(app) {
  for (const [express, file] of loadedExpresses()) {
    // A mounted app's request inherits from its parent's, which may be of another version.
    if (Object.prototype.isPrototypeOf.call(express.request, app.request)) return { express, file };
  }
  throw new NexusError(
    'ERR_NEXUS_CAPTURE',
    "A worker cannot load the app's Express, which is in no file of its own. If the app is bundled, keep express external",
  );
}

module.exports = { findExpress, loadedExpresses };
