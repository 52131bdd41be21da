'use strict';

// Turns what `Nexus.route` was given into a list of handlers.

const { misuse } = require('../../errors.js');
const { isPoolWorker } = require('../../workers/pool.js');
const { loadFile } = require('../../workers/shared/load-file.js');

/** @param {unknown} value */
function isHandlers(value) {
  const list = [value].flat(Infinity);
  return list.length > 0 && list.every((each) => typeof each === 'function');
}

/**
 * @param {string} file
 * @returns {Promise<Function[]>}
 */
async function loadHandlers(file) {
  const load = isPoolWorker ? require('../../workers/thread/modules.js').loadOffloaded : loadFile;
  const { exports } = await load(file);
  // A transpiled module's default export lies one level deeper when `import` loads it.
  const found = [exports, exports?.default, exports?.default?.default].find(isHandlers);
  if (found) return [found].flat(Infinity);
  const names = Object.keys(exports ?? {}).join(', ') || 'nothing';
  throw misuse(
    `${file} has to export a handler, an array of them, a Router or an app, as its default export ` +
      `or as module.exports. It exports ${names}`,
  );
}

/** @type {WeakMap<object, object>} The app that each moved app is mounted on. */
const parents = new WeakMap();

/**
 * Does for a moved app what `app.use` would, so that it inherits its parent's settings.
 * @param {any[]} handlers
 * @param {object} parent
 * @param {string} baseUrl
 */
function mountApps(handlers, parent, baseUrl) {
  for (const app of handlers) {
    if (!app.handle || !app.set || parents.get(app) === parent) continue;
    parents.set(app, parent);
    Object.assign(app, { mountpath: baseUrl || '/', parent });
    app.emit('mount', parent);
  }
}

module.exports = { loadHandlers, mountApps };
