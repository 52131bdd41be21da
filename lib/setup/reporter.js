'use strict';

// The main thread's side of the search for lost set-up. It tells a worker what no file does, keeps
// each answer for the other workers, and warns.

const { pathToFileURL } = require('node:url');
const { entryFiles, packageOf } = require('../capture/files.js');

/** @import { Patch } from '../capture/patches.js' */
/** @import { Constant } from './constants.js' */
/** @import { Answer } from './survey.js' */

/**
 * What workers need of an answer. `trouble` is the message for strict mode.
 * @typedef {{ imports: Answer['imports'], trouble: string | undefined }} Verdict
 */

/**
 * The reporter as a worker has it.
 * @typedef {{ [Key in keyof typeof reporter]: (...args: Parameters<(typeof reporter)[Key]>) => Promise<Awaited<ReturnType<(typeof reporter)[Key]>>> }} Main
 */

const MAX_VERDICTS = 1000;
/** The most statements that one message shows. */
const MAX_SHOWN = 20;

/** @type {Map<string, Verdict>} */
const verdicts = new Map();
/** @type {Set<string>} The findings that have been warned of. */
const warned = new Set();

/**
 * @typedef {object} Finding
 * @property {string} place
 * @property {string} [edit] For a statement.
 * @property {string} [name] For a variable that differs.
 * @property {boolean} [isChanged] Whether the main thread has changed that.
 * @property {string} [className] For a class whose copy lacks its decorators.
 */

/** @param {Finding[]} findings */
function describe(findings) {
  const statements = findings.filter(({ edit }) => edit);
  const shown = statements.slice(0, MAX_SHOWN).map(({ place, edit }) => `  // ${place}\n  ${edit}`);
  if (statements.length > MAX_SHOWN) shown.push(`  // and ${statements.length - MAX_SHOWN} more`);
  const lost =
    `A task uses a module that the app sets up at ${statements[0]?.place}, which workers do not run, so it may give another answer there. ` +
    `Write ${statements.length > 1 ? 'these lines' : 'that line'} as:\n\n${shown.join('\n')}\n\n` +
    'This repeats it on each worker.';
  const constants = findings
    .filter(({ name }) => name)
    .slice(0, MAX_SHOWN)
    .map(
      ({ name, place, isChanged }) =>
        `A task reads "${name}", declared at ${place}, which has another value on a worker, since that loads the module again` +
        (isChanged
          ? " and does not see the app's changes. Make them inside Nexus.setup(() => …), which repeats them on each worker, or pass"
          : '. Pass') +
        " the main thread's value to the task as an argument.",
    );
  const classes = findings
    .filter(({ className }) => className)
    .slice(0, MAX_SHOWN)
    .map(
      ({ className, place }) =>
        `A task gets a copy of the class "${className}", declared at ${place}, and a copy lacks the class's decorators. ` +
        'Import the class from another file, which is not bundled with the task, or declare it inside Nexus.setup(() => { … }) and return it.',
    );
  const parts = [...classes, ...(statements.length > 0 ? [lost] : []), ...constants];
  return `${parts.join('\n')} If a line is right as it is, end it with // nexus-ignore`;
}

const reporter = {
  /**
   * @param {string} key Stands for the question.
   * @returns {{ verdict?: Verdict | undefined, roots: string[] }}
   */
  begin(key) {
    const verdict = verdicts.get(key);
    if (verdict) return { verdict, roots: [] };
    const own = Object.keys(require.cache).filter((file) => !packageOf(file));
    return { roots: [...entryFiles(), ...own] };
  },

  /**
   * The app's scripts, with the text of those that a transpiler has changed.
   * @param {string[]} unreadable
   * @returns {{ file: string, url: string, source: string | undefined }[]}
   */
  scripts(unreadable) {
    const all = require('../capture/scripts.js')
      .allScripts()
      .filter(({ file, owner }) => file && !owner);
    const compiled = all.filter(
      ({ file = '' }) => unreadable.includes(file) || !/\.[cm]?js$/.test(file),
    );
    const sources =
      compiled.length > 0
        ? require('../capture/internals.js').scriptSources(compiled.map(({ id }) => id))
        : [];
    const byScript = new Map(compiled.map((script, index) => [script, sources[index]]));
    return all.map((script) => ({
      file: script.file ?? '',
      url: script.url,
      source: byScript.get(script),
    }));
  },

  /**
   * @param {string} file
   * @param {Constant[]} constants
   * @param {string | undefined} compiled
   * @param {boolean} isLoaded Whether this thread is known to have loaded the module.
   * @returns {Promise<(string | undefined)[]>}
   */
  async constants(file, constants, compiled, isLoaded) {
    const { loadedModule } = require('../capture/scripts.js');
    const isThere =
      require.cache[file] ||
      (/\.m?[jt]s$/.test(file) && (isLoaded || loadedModule(pathToFileURL(file).href)));
    return isThere
      ? require('./constants.js')
          .readConstants(file, constants, compiled)
          .catch(() => [])
      : [];
  },

  /**
   * @param {Patch[]} patches
   * @returns {Patch['maker'][]}
   */
  makers(patches) {
    const { canInspect, inOneSession, inspectFunction } = require('../capture/internals.js');
    const { codeOfPatch } = require('../capture/patches.js');
    const { scriptAt } = require('../capture/scripts.js');
    return inOneSession(() =>
      patches.map(codeOfPatch).map((code) => {
        const location =
          typeof code === 'function' && canInspect() && inspectFunction(code).location;
        return location ? (scriptAt(location).owner ?? '') : undefined;
      }),
    );
  },

  /** @param {string} detail */
  failed(detail) {
    if (warned.has('')) return;
    warned.add('');
    const message = "The app's files could not be searched for set-up that workers do not run";
    process.emitWarning(message, { code: 'NEXUS_SETUP_UNCHECKED', detail });
  },

  /**
   * @param {string} key
   * @param {Answer} answer
   * @param {boolean} isStrict
   * @returns {Verdict}
   */
  end(key, { imports, lost, constants }, isStrict) {
    /** @type {Finding[]} */
    const findings = [...lost, ...constants].flatMap(
      /** @returns {Finding[]} */ (statement) => {
        const { place, edit, isIgnored } = require('../capture/edit.js').editOf(statement);
        if (isIgnored) return [];
        if ('name' in statement)
          return [
            {
              place,
              name: String(statement.name),
              isChanged: 'isChanged' in statement && statement.isChanged === true,
            },
          ];
        const { className } = statement;
        return [className ? { place, className } : { place, edit }];
      },
    );
    const fresh = isStrict ? [] : findings.filter((each) => !warned.has(JSON.stringify(each)));
    for (const each of fresh) warned.add(JSON.stringify(each));
    if (fresh.length > 0) {
      const code = fresh.every(({ name }) => name) ? 'NEXUS_CONSTANT_DIFFERS' : 'NEXUS_LOST_SETUP';
      process.emitWarning(describe(fresh), { code });
    }
    const verdict = { imports, trouble: findings.length > 0 ? describe(findings) : undefined };
    if (verdicts.size >= MAX_VERDICTS) verdicts.clear();
    verdicts.set(key, verdict);
    return verdict;
  },
};

module.exports = { reporter };
