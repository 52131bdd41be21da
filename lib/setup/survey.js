'use strict';

// Looks through the app's own files for what a task would miss on a worker. It runs on that worker,
// before the task, and asks the main thread only for what no file tells.

const { pathToFileURL } = require('node:url');
const { packageOf } = require('../capture/files.js');
const { METADATA_READERS, isReliedOn } = require('../capture/patches.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { App } = require('./app.js');
const { findDecoratedCopies } = require('./decorators.js');
const { findDiffering } = require('./differing.js');
const { Needs } = require('./needs.js');
const { Reach } = require('./reach.js');
const { StartUp } = require('./start-up.js');
const { changedElsewhere, notChangedBy } = require('./writes.js');

/** @import { Statement } from '../capture/edit.js' */
/** @import { Patch } from '../capture/patches.js' */
/** @import { Task } from './needs.js' */
/** @import { Main } from './reporter.js' */
/** @import { Spot } from './start-up.js' */
/** @import { Load } from './terms.js' */

/**
 * A member of a module that some code uses. It `isHeld` if the main thread has it too.
 * @typedef {{ from?: string | undefined, specifier: string, path: string[], isHeld: boolean }} Use
 */

/**
 * What a task's or a set-up's table says of it.
 * @typedef {object} Usage
 * @property {Use[]} uses
 * @property {number[]} setups The ids of the set-ups whose values it has.
 * @property {[file: string, line: number, column?: number][]} functions Those that are copied.
 * @property {boolean} [readsMetadata] Whether one of them calls `Reflect.getMetadata` or the like.
 * @property {[file: string, name: string][]} copies The variables whose values are.
 * @property {Patch[]} patches Those to the language's own objects that the worker lacks.
 * @property {string[]} members If there are such, the names by which the copies may use one.
 */

/**
 * @typedef {object} Question
 * @property {Usage} task
 * @property {{ id: number, site: string, usage: Usage }[]} setups Those that have run on the worker.
 * @property {string | null} preload
 */

/**
 * @typedef {object} Answer
 * @property {{ from: string, via: Load['via'], specifier: string }[]} imports Bare ones, to repeat.
 * @property {(Statement & { className?: string })[]} lost Statements, and classes whose copies lack
 *   their decorators.
 * @property {(Statement & { name: string, isChanged: boolean })[]} constants The variables that
 *   differ. One `isChanged` if that is since the main thread has changed it.
 */

/** Outlines are kept for the next task's sake for so many milliseconds. */
const KEEP = 10_000;

/** @type {App | undefined} */
let kept;
/** @type {NodeJS.Timeout | undefined} */
let timer;

/** @param {Load} load */
const isEager = (load) => load.isEager;

/**
 * The app's files that the main thread has loaded, or may yet.
 * @param {App} app
 * @param {string[]} roots
 * @param {Main} main
 */
async function appFiles(app, roots, main) {
  const files = app.closureOf(roots, () => true);
  if (
    app.unreadable.size === 0 &&
    ![...files].some((file) => app.outline(file).computedLoads.has('import'))
  )
    return files;
  const scripts = await main.scripts([...app.unreadable]);
  for (const { file, url, source } of scripts)
    if (source !== undefined) app.addCompiled({ file, url, source });
  app.unreadable.clear();
  return app.closureOf([...roots, ...scripts.map(({ file }) => file)], () => true);
}

/**
 * @param {App} app
 * @param {Question} question
 * @returns {Task}
 */
function describeTask(app, { task, setups, preload }) {
  const reach = new Reach(app);
  /** @param {Use} use */
  const targetOf = ({ from, specifier }) => app.resolve(from, specifier);
  const ids = new Set(task.setups);
  const included = new Set([task]);
  for (const usage of included) {
    for (const use of usage.uses) reach.add(targetOf(use), use.path);
    for (const id of usage.setups) ids.add(id);
    // A set-up that configures one of the task's packages may have given it code of the app's.
    for (const { id, usage: other } of setups) {
      const names = other.uses.map((use) => targetOf(use).package ?? 'node:');
      if (
        ids.has(id) ||
        names.some((name) => !name.startsWith('node:') && reach.packages.has(name))
      )
        included.add(other);
    }
  }
  const all = [task, ...setups.map(({ usage }) => usage)];
  const roots = all.flatMap(({ uses }) => uses.flatMap((use) => targetOf(use).file ?? []));
  /** @param {[string, unknown][]} pairs */
  const keysOf = (pairs) => new Set(pairs.map((pair) => pair.join(':')));
  const members = new Set([
    ...task.members,
    ...[...reach.names.keys()].flatMap((file) =>
      task.patches.length > 0 ? [...app.outline(file).members] : [],
    ),
  ]);
  /** @type {Task['copied']} */
  const copied = new Map();
  for (const [file, line, column = 0] of all.flatMap(({ functions }) => functions)) {
    const term = packageOf(file) ? undefined : app.outline(file).definitionAt(line, column);
    if (term) copied.set(term, file);
  }
  return {
    reach,
    packages: new Set(
      all.flatMap(({ uses }) => uses.flatMap((use) => targetOf(use).package ?? [])),
    ),
    lacking: task.patches.filter(({ isPolyfill }) => !isPolyfill),
    patches: task.patches.filter((patch) => isReliedOn(patch, members)),
    loaded: app.closureOf(
      [...roots, ...reach.names.keys(), ...(preload ? [preload] : [])],
      isEager,
    ),
    setups: new Set(setups.flatMap(({ id, site }) => (ids.has(id) ? [site] : []))),
    copied,
    readsMetadata:
      task.readsMetadata ||
      [...reach.names.keys()].some((file) =>
        METADATA_READERS.some((name) => app.outline(file).members.has(name)),
      ),
    readOnly: changedElsewhere(app, reach),
    copies: keysOf([...included].flatMap(({ copies }) => copies)),
  };
}

/**
 * @param {App} app
 * @param {Spot} spot
 * @returns {Statement | undefined} Nothing if a comment silences it.
 */
function statementAt(app, { file, range: [start, end], inner }) {
  const outline = app.outline(file);
  const { line, column } = outline.positionAt(start);
  const last = outline.positionAt(end).line;
  if ([...outline.ignored].some((each) => each >= line && each <= last)) return undefined;
  const url = app.compiled.get(file)?.url ?? (outline.isModule ? pathToFileURL(file).href : file);
  return {
    url,
    line,
    column,
    text: outline.source.slice(start, end),
    inner: inner && [inner[0] - start, inner[1] - start],
    nexus: outline.nexus,
  };
}

/**
 * @param {App} app
 * @param {Task} task
 * @param {Set<string>} files
 * @param {boolean} isSetup
 * @returns {Omit<Answer, 'constants'> & { isFound: boolean }} Silenced statements are found too.
 */
function findLost(app, task, files, isSetup) {
  const needs = new Needs(app, task);
  const startUp = new StartUp(app, task, needs);
  /** @type {Answer['imports']} */
  const imports = [];
  /** @type {Spot[]} */
  const plugins = [];
  /** @type {Spot[]} Imports with names, which may have patched the language as they loaded. */
  const suspects = [];
  const used = [...task.reach.packages];
  /** @type {(file: string, specifier: string, name: string) => boolean} */
  const isMissedPolyfill = (file, specifier, name) => {
    const patches = used.some((each) => app.mentions(each, name))
      ? [...task.patches, ...task.lacking]
      : task.patches;
    return app.mayPatch(file, specifier, patches);
  };
  for (const file of files) {
    if (task.loaded.has(file)) continue;
    if (!isSetup) startUp.walkFile(file);
    const { loads } = app.outline(file);
    for (const [index, { isBare, isEager, via, specifier, range }] of loads.entries()) {
      // A package's other files may rely on its main one, which the app loaded before them.
      const isMain =
        isEager &&
        used.includes(specifier) &&
        loads.some((later, at) => at > index && later.specifier.startsWith(`${specifier}/`));
      const isSuspect =
        isEager &&
        task.patches.some(({ maker }) => maker && maker === app.resolve(file, specifier).package);
      if (isSuspect) suspects.push({ file, range });
      const name = isBare || isMain ? app.resolve(file, specifier).package : undefined;
      if (!name || name.startsWith('node:') || name === 'nexus-parallel') continue;
      if (used.includes(name)) imports.push({ from: file, via, specifier });
      else if (task.packages.has(name)) continue;
      else if (
        used.some((host) => app.isPluginOf(name, host, true)) ||
        isMissedPolyfill(file, specifier, name)
      )
        plugins.push({ file, range });
    }
  }
  if (!isSetup) startUp.walkRest(files);
  // A module that the worker loads may do the same for itself.
  const repeated = new Set(
    [...task.loaded].flatMap((file) => {
      const { source, top } = app.outline(file);
      return top.steps.flatMap(({ isDropped, range }) =>
        isDropped ? [source.slice(...range)] : [],
      );
    }),
  );
  const spots = [...plugins, ...startUp.found.values()];
  const lost = (spots.length > 0 ? spots : suspects).flatMap(
    (spot) => statementAt(app, spot) ?? [],
  );
  const classes = (isSetup ? [] : findDecoratedCopies(app, task, needs)).flatMap((spot) => {
    const statement = statementAt(app, spot);
    return statement ? [{ ...statement, className: spot.className }] : [];
  });
  return {
    imports,
    lost: [...classes, ...lost.filter(({ text }) => !repeated.has(text))],
    isFound: spots.length > 0,
  };
}

/**
 * The variables that a task reads and that no code on this worker changes, though other code may.
 * @param {App} app
 * @param {Task} task
 * @param {readonly Use[]} uses Those of all that code.
 */
function changedOnMain(app, { readOnly }, uses) {
  if (readOnly.size === 0) return readOnly;
  const writers = new Reach(app);
  for (const { from, specifier, path } of uses) writers.add(app.resolve(from, specifier), path);
  return notChangedBy(writers, readOnly);
}

/**
 * @param {Question} question
 * @param {string[]} roots The entry files and the app's loaded CommonJS modules.
 * @param {Main} main
 * @param {boolean} isSetup A set-up needs only the bare imports.
 * @param {readonly Use[]} [earlier] Those of all the code that this worker has been given.
 * @returns {Promise<Answer>}
 */
async function survey(question, roots, main, isSetup, earlier = []) {
  const app = kept ?? new App();
  kept = app;
  clearTimeout(timer);
  timer = setTimeout(() => {
    kept = undefined;
  }, KEEP).unref();

  const usages = [question.task, ...question.setups.map(({ usage }) => usage)];
  const homes = usages.flatMap((usage) => [
    ...usage.functions.map(([file]) => file),
    ...usage.uses.flatMap(({ from }) => from ?? []),
  ]);
  const own = [...roots, ...homes].filter((file) => !packageOf(file) && !/^https?:/.test(file));
  const files = await appFiles(app, own, main);
  const task = describeTask(app, question);
  const makers = task.patches.length > 0 && !isSetup ? await main.makers(task.patches) : [];
  task.patches = task.patches.map((patch, index) => ({ ...patch, maker: makers[index] }));
  const { imports, lost, isFound } = findLost(app, task, files, isSetup);
  if (isSetup) return { imports, lost: [], constants: [] };
  const uses = usages.flatMap((usage) => usage.uses);
  // A lost statement is the better account of a variable that was changed.
  const changed = isFound ? new Map() : changedOnMain(app, task, [...uses, ...earlier]);
  const differing = await findDiffering(app, task.reach, uses, changed, main);
  const constants = differing.flatMap(({ file, start, ...rest }) => {
    const statement = statementAt(app, { file, range: [start, start] });
    return statement ? [{ ...statement, ...rest }] : [];
  });
  return { imports, lost, constants };
}

module.exports = { survey };
