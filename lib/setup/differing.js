'use strict';

// Finds the top-level variables that a task reaches in the app's modules and that have other values on this
// worker than on the main thread.

const { readConstants } = require('./constants.js');
const { Draws } = require('./draws.js');

/** @import { App } from './app.js' */
/** @import { Constant } from './constants.js' */
/** @import { Draw } from './draws.js' */
/** @import { Reach } from './reach.js' */
/** @import { Main } from './reporter.js' */
/** @import { Use } from './survey.js' */
/** @import { Unit } from './terms.js' */

/** Of one drawn value, so many of the paths that are read are compared. */
const MAX_PATHS = 20;

/**
 * What to compare of a variable or an export. An object is looked into only if it is drawn, or if
 * the worker leaves its changes to others. A cache or a counter is meant to differ from thread to thread.
 * @param {Unit} unit
 * @param {Draw} draw
 * @param {boolean} isChanged
 * @param {Reach} reach
 * @returns {(Constant & { start: number })[]}
 */
function constantsOf(unit, draw, isChanged, reach) {
  const { name, compared, start, isExport = false } = unit;
  /** @type {Constant['extent']} */
  const extent = draw === 'random' ? 'all' : isChanged ? 'data' : 'value';
  const read =
    draw || isChanged ? [...(reach.paths.get(unit)?.values() ?? [])].slice(0, MAX_PATHS) : [];
  return [
    ...compared.map((path) => ({ path, extent: /** @type {const} */ ('value') })),
    // No property has an empty name, so a computed key ends the path.
    ...read.map((keys) => ({ path: keys.map((key) => key ?? ''), extent })),
  ].map((each) => ({ ...each, name, isExport, start }));
}

/**
 * @param {App} app
 * @param {Reach} reach
 * @param {Use[]} uses Those of the task and of the set-ups.
 * @param {Map<Unit, unknown>} changed Those that only code which does not run here changes.
 * @param {Main} main
 */
async function findDiffering(app, reach, uses, changed, main) {
  /** @param {Use[]} some */
  const filesOf = (some) =>
    app.closureOf(
      some.flatMap(({ from, specifier }) => app.resolve(from, specifier).file ?? []),
      (load) => load.isEager && load.isStatic,
    );
  const held = filesOf(uses.filter(({ isHeld }) => isHeld));
  const loaded = filesOf(uses.filter(({ isHeld, from }) => isHeld || !from));
  const draws = new Draws(app, reach);
  /** @type {Map<string, ReturnType<typeof constantsOf>>} */
  const byFile = new Map();
  for (const [unit, file] of reach.units) {
    const isThere = require.cache[file] || (loaded.has(file) && app.outline(file).isModule);
    const constants = isThere
      ? constantsOf(unit, draws.of(file, unit), changed.has(unit), reach)
      : [];
    if (constants.length === 0) continue;
    if (!byFile.has(file)) byFile.set(file, []);
    byFile.get(file)?.push(...constants);
  }
  /** @type {Map<string, { file: string, start: number, name: string, isChanged: boolean }>} One for each declaration. */
  const differing = new Map();
  for (const [file, constants] of byFile) {
    const compiled = app.compiled.get(file)?.source;
    const here = await readConstants(file, constants, compiled).catch(() => []);
    // The main thread is spared what could not be read here, such as a very large table.
    const asked = constants.filter((_, index) => here[index]);
    if (asked.length === 0) continue;
    const digests = here.filter(Boolean);
    const there = await main.constants(file, asked, compiled, held.has(file));
    for (const [index, { name, path, extent, start }] of asked.entries()) {
      const key = `${file}:${start}`;
      if (!there[index] || digests[index] === there[index] || differing.has(key)) continue;
      const shown = [
        name === '*' ? 'module.exports' : name,
        ...(extent === 'value' ? path : []),
      ].join('.');
      differing.set(key, { file, start, name: shown, isChanged: extent === 'data' });
    }
  }
  return [...differing.values()];
}

module.exports = { findDiffering };
