'use strict';

// Before a task first runs here, finds out what it would miss of the app's set-up, and repeats the
// app's bare imports of its packages. The main thread keeps each answer, so most workers only ask.

const { NexusError } = require('../../errors.js');
const { reviveHandle } = require('../../values/handles.js');
const { REPORTER } = require('../shared/protocol.js');
const { loadAs } = require('./modules.js');
const { setup } = require('./parent.js');
const { awaitMainThread } = require('./patience.js');

/** @import { Main, Verdict } from '../../setup/reporter.js' */
/** @import { Answer, Question, Usage, Use } from '../../setup/survey.js' */

const MAX_VERDICTS = 1000;

/** @type {Question['setups']} */
const setupsRun = [];
/** @type {Map<string, Verdict>} */
const verdicts = new Map();
/** @type {Map<string, Use>} What the tasks and set-ups here use. It grows only with the app's code. */
const uses = new Map();

/** @returns {Main} */
function reporter() {
  /** @type {any} */
  const handle = reviveHandle(REPORTER, []);
  /** @type {(name: string | symbol) => (...args: unknown[]) => Promise<unknown>} */
  const method =
    (name) =>
    (...args) =>
      awaitMainThread(handle[name](...args));
  return new Proxy(/** @type {Main} */ ({}), { get: (_target, name) => method(name) });
}

/**
 * @param {Question} question
 * @param {string} text
 * @param {boolean} isSetup
 * @param {boolean} isStrict
 */
async function ask(question, text, isSetup, isStrict) {
  const main = reporter();
  const key = require('node:crypto').createHash('sha256').update(text).digest('base64');
  const { verdict, roots } = await main.begin(key);
  if (verdict) return verdict;
  /** @type {Answer} */
  let answer = { imports: [], lost: [], constants: [] };
  try {
    const { survey } = require('../../setup/survey.js');
    answer = await survey(question, roots, main, isSetup, [...uses.values()]);
  } catch (error) {
    // The task itself may be sound, so this must not cost it its answer.
    await main.failed(String(Object(error).stack));
  }
  return main.end(key, answer, isStrict);
}

/**
 * @param {Usage} usage
 * @param {boolean} isSetup
 * @param {boolean} isStrict
 */
async function checkSetup(usage, isSetup, isStrict) {
  const question = { task: usage, setups: isSetup ? [] : setupsRun, preload: setup.preload };
  const text = JSON.stringify([
    usage,
    isSetup || setupsRun.map(({ id }) => id),
    setup.preload,
    isStrict,
  ]);
  let verdict = verdicts.get(text);
  if (!verdict) {
    for (const use of usage.uses) uses.set(JSON.stringify(use), use);
    verdict = await ask(question, text, isSetup, isStrict);
    for (const { from, via, specifier } of verdict.imports) await loadAs(via, specifier, from);
    if (verdicts.size >= MAX_VERDICTS) verdicts.clear();
    verdicts.set(text, verdict);
  }
  if (isStrict && verdict.trouble) throw new NexusError('ERR_NEXUS_LOST_SETUP', verdict.trouble);
}

/**
 * Warns of lost set-up that may be why a module did not load or a set-up failed, such as a polyfill.
 * @param {Usage} usage
 */
async function explainFailure(usage) {
  // Its own failure would only hide the first one.
  if (usage.uses.length + usage.patches.length > 0)
    await checkSetup(usage, false, false).catch(() => {});
}

module.exports = { checkSetup, explainFailure, setupsRun };
