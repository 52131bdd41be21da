'use strict';

// Node runs the modules of `--require` and `--import` again on every worker, where some fail, for
// example because their port is taken. A pool then tries its workers without each of them in turn,
// and at last without any. Attempt 0 has them all.

const { excerpt } = require('../errors.js');

/** @import { PoolSettings } from '../config.js' */
/** @typedef {{ words: string[], module?: string }} Option One of Node's options, with its value. */

const PRELOAD = /^(?:-r|--require|--import)(?:=(.*))?$/s;

/**
 * @param {readonly string[]} words
 * @returns {Option[]}
 */
function readOptions(words) {
  const options = [];
  for (let at = 0; at < words.length; at++) {
    const [isPreload, value] = PRELOAD.exec(words[at]) ?? [];
    if (!isPreload) options.push({ words: [words[at]] });
    else if (value !== undefined) options.push({ words: [words[at]], module: value });
    else options.push({ words: [words[at], words[++at]], module: words[at] });
  }
  return options;
}

/**
 * Splits NODE_OPTIONS as Node does, at spaces outside double quotes. Each word keeps its quotes.
 * @param {string} text
 */
function splitWords(text) {
  return text.match(/(?:[^ "]|"(?:\\.|[^"\\])*")+/gs) ?? [];
}

class Preloads {
  /** The attempt with which the next worker starts. */
  attempt = 0;
  /** @type {unknown} */
  #firstFailure;
  #hasWarned = false;
  #settings;
  #flags;
  #variable;
  #all;

  /** @param {PoolSettings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#flags = readOptions(settings.execArgv ?? process.execArgv);
    this.#variable = readOptions(splitWords((settings.env ?? process.env).NODE_OPTIONS ?? ''));
    // A transpiler tends to come first, and is the one that workers need most.
    this.#all = [...this.#variable, ...this.#flags].filter(({ module }) => module).reverse();
  }

  /** @param {number} attempt */
  #omitted(attempt) {
    if (attempt === 0) return [];
    return attempt > this.#all.length ? this.#all : [this.#all[attempt - 1]];
  }

  /** @param {number} attempt */
  modules(attempt) {
    const omitted = this.#omitted(attempt);
    return this.#all.filter((each) => !omitted.includes(each)).map(({ module }) => String(module));
  }

  /**
   * Starts a worker with the flags and the environment of an attempt.
   * @template T
   * @param {number} attempt
   * @param {(execArgv: string[] | undefined, env: Record<string, string> | undefined) => T} start
   *   What is undefined is the process's own.
   */
  apply(attempt, start) {
    const { execArgv, env } = this.#settings;
    const ownEnv = /** @type {Record<string, string> | undefined} */ (env ?? undefined);
    if (attempt === 0) return start(execArgv ? [...execArgv] : undefined, ownEnv);

    const omitted = this.#omitted(attempt);
    /** @param {Option[]} options */
    const kept = (options) =>
      options.filter((each) => !omitted.includes(each)).flatMap(({ words }) => words);
    const NODE_OPTIONS = kept(this.#variable).join(' ');
    const flags = kept(this.#flags);
    if (ownEnv) return withThreadFlags(flags, (own) => start(own, { ...ownEnv, NODE_OPTIONS }));
    // A worker that shares the environment reads this variable while it is being constructed.
    const original = process.env.NODE_OPTIONS;
    if (original !== undefined) process.env.NODE_OPTIONS = NODE_OPTIONS;
    try {
      return withThreadFlags(flags, (own) => start(own, undefined));
    } finally {
      if (original !== undefined) process.env.NODE_OPTIONS = original;
    }
  }

  /**
   * Notes that a worker died before our code ran on it.
   * @param {number} attempt
   * @param {unknown} failure
   * @returns {boolean} Whether there is another attempt to make.
   */
  failed(attempt, failure) {
    const last = this.#all.length > 1 ? this.#all.length + 1 : this.#all.length;
    if (attempt !== this.attempt) return attempt < this.attempt;
    this.#firstFailure ??= failure;
    this.attempt = attempt < last ? attempt + 1 : 0;
    return this.attempt > 0;
  }

  /** @param {number} attempt One with which a worker has started. */
  succeeded(attempt) {
    if (attempt > 0) this.warn(this.#firstFailure, this.#omitted(attempt));
  }

  /**
   * @param {any} failure
   * @param {Option[]} [suspects]
   */
  warn(failure, suspects = this.#all) {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const names = suspects.map(({ words }) => words.join(' ')).join(' or ');
    const message =
      `The preload ${names} failed on a worker of the pool "${this.#settings.name}", which carries ` +
      `on without it: ${excerpt(String(failure?.message ?? failure))}. Set the pool's execArgv ` +
      'option to the flags that workers need, or have the preload check isMainThread';
    process.emitWarning(message, { code: 'NEXUS_PRELOAD_FAILED', detail: failure?.stack });
  }
}

/**
 * Leaves out the flags that hold for a whole process. Node refuses them for a worker, and its error
 * is the only list of them.
 * @template T
 * @param {string[]} flags
 * @param {(flags: string[]) => T} start
 */
function withThreadFlags(flags, start) {
  try {
    return start(flags);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code !== 'ERR_WORKER_INVALID_EXEC_ARGV') throw error;
    const refused = message.slice(message.indexOf(': ') + 2).split(', ');
    return start(flags.filter((flag) => !refused.includes(flag)));
  }
}

module.exports = { Preloads };
