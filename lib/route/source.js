'use strict';

// Describes a route's handlers to the capture of tasks.

const { framesOf } = require('../call-site.js');
const { loadedExpresses } = require('./find-express.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Source } from '../capture/recipes.js' */
/** @typedef {{ handler: Function[], file?: undefined } | { handler?: undefined, file: string }} Target */

const THREAD = require.resolve('./thread/main.js');
const BODY_PARSER = /[/\\]node_modules[/\\]body-parser[/\\](?!.*node_modules)/;

const CURE =
  'Make the middleware, Router or app with Nexus.setup(() => …), which repeats that on each worker. ' +
  'Or give Nexus.route the path of a module that exports it, or leave it before the route';

/**
 * Whether functions that a package made in a file are copied. As for a task's own function, those
 * from a handler's file are, which covers wrappers of handlers. So are Express's body parsers.
 * @param {Function[]} handlers
 * @param {string} file
 */
function isPortable(handlers, file) {
  if (BODY_PARSER.test(file)) return true;
  const { Subject } = require('../capture/subject.js');
  return handlers.some((each) => !('handle' in each) && new Subject(each).script.file === file);
}

/**
 * @param {Target} target
 * @param {Trace} site
 * @returns {Source}
 */
function sourceOf(target, site) {
  /** @type {Function | undefined} */
  let task;
  /** @param {unknown[]} args In `sameThread` mode, this stands for the worker's task. */
  async function route(...args) {
    task ??= await require(THREAD).prepare(target);
    return task?.(...args);
  }
  const bound = {
    file: THREAD,
    name: 'prepare',
    variables: { ...target, expresses: [...loadedExpresses().values()] },
    modules: target.file ? [target.file] : [],
    isPortable: (/** @type {string} */ file) => isPortable(target.handler ?? [], file),
    cure: CURE,
  };
  return { fn: route, site, bound };
}

/**
 * @param {Trace} site
 * @returns {string} Its file and line.
 */
function placeOf(site) {
  const [frame] = framesOf(site);
  if (!frame) return 'an unknown place';
  const { originalPlace } = require('../capture/source-maps.js');
  const { file, line } = originalPlace(frame.url, frame.line, frame.column);
  return `${file}:${line + 1}`;
}

module.exports = { placeOf, sourceOf };
