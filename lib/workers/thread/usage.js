'use strict';

// What a task's table says about the modules that it uses, for the search for lost set-up.

const { isBuiltin } = require('node:module');
const { fileOf, packageOf } = require('../../capture/files.js');
const { METADATA_READERS, lackingHere, nameUsedBy } = require('../../capture/patches.js');

/** @import { Patch } from '../../capture/patches.js' */
/** @import { Recipe } from '../../capture/recipes.js' */
/** @import { Usage, Use } from '../../setup/survey.js' */
/** @import { Instance } from './instance.js' */

/** @param {Use} use */
function isOfInterest({ specifier }) {
  const isOurs =
    specifier === 'nexus-parallel' || packageOf(fileOf(specifier) ?? '') === 'nexus-parallel';
  return !isOurs && !isBuiltin(specifier) && !/^https?:/.test(specifier);
}

/**
 * @param {Recipe} recipe
 * @returns {string[]} The names by which a function's code may use a patch.
 */
function membersIn(recipe) {
  if (recipe.kind !== 'code') return [];
  const { parseFile, walk } = require('../../syntax/parse.js');
  /** @type {string[]} */
  const names = [];
  walk(parseFile(recipe.expression) ?? {}, (node) => {
    names.push(nameUsedBy(node) ?? '');
  });
  return names;
}

/**
 * @param {readonly Recipe[]} recipes
 * @param {Instance} instance
 * @param {readonly Patch[]} patches The main thread's.
 * @returns {Usage}
 */
function usageOf(recipes, instance, patches) {
  /** @type {Usage} */
  const usage = { uses: [], setups: [], functions: [], copies: [], patches: [], members: [] };
  /** @type {Map<unknown, string[][]>} The paths that are read in each value. An empty one is all of it. */
  const read = new Map();
  /** @type {(value: unknown, path: string[]) => unknown} */
  const note = (value, path) => read.get(value)?.push(path) ?? read.set(value, [path]);
  for (const [index, recipe] of recipes.entries()) {
    if (recipe.kind !== 'code' || !recipe.file) continue;
    const { file, expression } = recipe;
    // The expression opens with a parenthesis, and a method's also with a name of ours.
    const start = expression.startsWith('({') ? expression.indexOf('(', 1) : 1;
    usage.functions.push([file, recipe.line, recipe.column + start]);
    usage.readsMetadata ||= METADATA_READERS.some((name) => expression.includes(name));
    for (const [, specifier] of recipe.loads)
      usage.uses.push({ from: file, specifier, path: [], isHeld: false });
    for (const [place, name] of recipe.variables.entries()) {
      const value = instance.variables[index]?.[name];
      if (Object(value) !== value) continue;
      const paths = recipe.paths[place] ?? [[]];
      if (!instance.isCopy(value)) for (const path of paths) note(value, path);
      else if (typeof value === 'object') usage.copies.push([file, name]);
      // A transpiler's wrapper stands between the code and a module's exports.
      if (instance.isPartial(value) && recipe.paths[place])
        for (const [key, ...path] of paths) note(Reflect.get(Object(value), key), path);
    }
  }
  for (const [index, recipe] of recipes.entries()) {
    const value = instance.table[index];
    if (recipe.kind === 'counterpart') usage.setups.push(recipe.place.setup);
    if (recipe.kind === 'factory')
      usage.uses.push(
        ...recipe.modules.map((specifier) => ({ specifier, path: [], isHeld: false })),
      );
    if (recipe.kind === 'offloaded')
      usage.uses.push({ specifier: recipe.file, path: [recipe.name], isHeld: false });
    if (
      recipe.kind !== 'export' ||
      recipe.origin.via === 'global' ||
      (index in instance.table && instance.isCopy(value))
    )
      continue;
    const { from, specifier, path } = recipe.origin;
    // The code may get at any member through data that holds the value, or through an instance of it.
    const isClass =
      typeof value === 'function' && Reflect.ownKeys(Object(value.prototype)).length > 1;
    const known = isClass || instance.held.has(value) ? undefined : read.get(value);
    const paths = new Map((known ?? [[]]).map((each) => [each.join('.'), each]));
    for (const each of paths.values())
      usage.uses.push({ from, specifier, path: [...path.map(String), ...each], isHeld: true });
  }
  usage.uses = usage.uses.filter(isOfInterest);
  usage.patches = lackingHere(patches);
  if (usage.patches.length > 0) usage.members = [...new Set(recipes.flatMap(membersIn))];
  return usage;
}

module.exports = { usageOf };
