'use strict';

// Where a function's copy has to say that it stands, for stack traces and breakpoints.

const { framesOf } = require('../call-site.js');
const { lineStarts, positionAt } = require('../syntax/parse.js');
const { fileOf, readSource } = require('./files.js');
const { isDebugged } = require('./internals.js');
const { mapOf, mapOfExpression } = require('./source-maps.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Syntax } from '../syntax/function.js' */
/** @import { Code } from './recipes.js' */
/** @import { Subject } from './subject.js' */
/** @typedef {Pick<Code, 'file' | 'line' | 'column' | 'map' | 'isDebugged'>} Placement */

/** @type {Placement} */
const NOWHERE = { line: 0, column: 0 };

/** @type {WeakMap<Syntax, Map<string, Placement>>} The places at which each text has been met. */
const placements = new WeakMap();

/**
 * @param {Subject} subject
 * @param {string} key
 * @param {() => Placement} find
 */
function cached({ syntax }, key, find) {
  const known = placements.get(syntax) ?? new Map();
  placements.set(syntax, known);
  if (!known.has(key)) known.set(key, find());
  return /** @type {Placement} */ (known.get(key));
}

/**
 * @param {Subject} subject
 * @returns {Placement}
 */
function placementOf(subject) {
  const { location, script, syntax } = subject;
  if (!location) return NOWHERE;
  const { lineNumber, columnNumber } = location;
  return cached(subject, `${script.url}:${lineNumber}:${columnNumber}`, () => {
    const line = Math.max(lineNumber - syntax.anchor.line, 0);
    const column = syntax.anchor.line === 0 ? columnNumber - syntax.anchor.column : 0;
    const map = mapOfExpression(script.url, syntax.expression, line, column);
    return { file: script.file, line, column, map, isDebugged: isDebugged() };
  });
}

/**
 * The same for a function that needs no inspector. Its text is sought in the file that made the task.
 * @param {Subject} subject
 * @param {Trace | undefined} site
 * @returns {Placement}
 */
function placementNear(subject, site) {
  const [frame] = framesOf(site);
  const file = frame && fileOf(frame.url);
  if (!file) return NOWHERE;
  return cached(subject, `near ${frame.url}:${frame.line}`, () => {
    if (mapOf(frame.url) || isDebugged()) return placementOf(subject);
    const source = readSource(file) ?? '';
    const starts = lineStarts(source);
    const onwards = source.indexOf(subject.source, starts[frame.line]);
    const offset = onwards >= 0 ? onwards : source.lastIndexOf(subject.source);
    if (offset < 0) return NOWHERE;
    const { line, column } = positionAt(starts, offset);
    // The expression opens with a parenthesis.
    return { file, line, column: column - 1 };
  });
}

module.exports = { placementNear, placementOf };
