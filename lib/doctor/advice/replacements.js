'use strict';

// The cures that need no worker of the app's: a faster package, an asynchronous call, an earlier
// start. Each gives undefined where it does not fit.

const { isAppFile, isOurFile } = require('../../monitor/frames.js');
const { largestGroup, timeOf } = require('../findings.js');
const { shortPlace } = require('../places.js');
const { awaitCalls, callAt, callsToAwait } = require('./calls.js');
const { importOf, requiredBy } = require('./definitions.js');
const { Edits } = require('./edits.js');
const { calleeName } = require('./source.js');

/** @import { Frame } from '../../monitor/frames.js' */
/** @import { Finding } from '../findings.js' */
/** @import { Code } from './definitions.js' */
/** @import { Advice } from './index.js' */
/** @import { Project } from './source.js' */

/** The modules in which `nameSync` has a `name` that works off the event loop. */
const ASYNC_MODULES = ['crypto', 'zlib', 'fs', 'child_process', 'bcrypt'];
const WITHOUT_ASYNC_FORM = /^(exists|spawn|read|write|readv|writev|open|close|f[a-z]+)Sync$/;

/**
 * The share of a finding's time in which some frame passes a test.
 * @param {Finding} finding
 * @param {(frame: Frame) => boolean} test
 */
function shareOf({ stacks }, test) {
  return timeOf(stacks.filter(({ frames }) => frames.some(test))) / (timeOf(stacks) || 1);
}

/**
 * @param {Finding} finding
 * @param {...string} packages
 */
function shareOfPackages(finding, ...packages) {
  const pattern = new RegExp(`node_modules[\\\\/](${packages.join('|')})[\\\\/]`);
  return shareOf(finding, ({ file }) => pattern.test(file));
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @returns {Advice | undefined}
 */
function useDropIn(project, finding) {
  if (shareOfPackages(finding, 'qrcode') === 0 || shareOfPackages(finding, 'qrcode', 'pngjs') < 0.5)
    return undefined;
  const edits = new Edits();
  for (const source of project.sources()) {
    for (const node of source.nodes) {
      const literal = requiredBy(node)
        ? node.arguments[0]
        : node.type === 'ImportDeclaration' && node.source;
      if (literal?.value === 'qrcode')
        edits.replace(source, literal, literal.raw.replace('qrcode', 'nexus-parallel/qrcode'));
    }
  }
  const summary =
    'The qrcode package draws on the event loop. nexus-parallel/qrcode is a drop-in that draws on other threads.';
  return { summary, edits: edits.list(), needs: [] };
}

/**
 * @param {Code} call
 * @returns {{ module: string, name: string } | undefined} The asynchronous form of what it calls.
 */
function asyncFormOf({ source, node }) {
  const { callee } = node;
  const imported = importOf(source, callee.object ?? callee);
  const name = callee.object ? calleeName(node) : (imported?.name ?? '');
  const module = (requiredBy(callee.object) ?? imported?.specifier ?? '').replace(/^node:/, '');
  if (!ASYNC_MODULES.includes(module) || !name.endsWith('Sync') || WITHOUT_ASYNC_FORM.test(name))
    return undefined;
  return { module, name: name.replace(/Sync$/, '') };
}

/**
 * @param {Edits} edits
 * @param {Code} call
 * @param {{ module: string, name: string }} form
 */
function renameCall(edits, { source, node: { callee } }, { module, name }) {
  if (callee.object) {
    edits.replace(source, callee.property, module === 'fs' ? `promises.${name}` : name);
  } else {
    const specifier = { fs: 'node:fs/promises', bcrypt: 'bcrypt' }[module] ?? `node:${module}`;
    edits.import(source, `{ ${name} }`, specifier);
    edits.replace(source, callee, name);
  }
  if (module === 'fs' || module === 'bcrypt') return;
  edits.import(source, '{ promisify }', 'node:util');
  edits.wrap(source, callee, callee, 'promisify(', ')');
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @returns {Advice | undefined}
 */
function useAsyncForm(project, { stacks }) {
  /** @param {Frame[]} frames */
  const fromApp = (frames) =>
    frames.slice(
      Math.max(
        0,
        frames.findIndex(({ file }) => isAppFile(file)),
      ),
    );
  // The app's own arithmetic on the same line has no frame above it.
  const inCalls = stacks.filter(({ frames }) => frames.length > fromApp(frames).length);
  const group = largestGroup(inCalls, (frames) => shortPlace(fromApp(frames)[0]));
  if (group.length === 0 || timeOf(group) < 0.6 * timeOf(stacks)) return undefined;
  const frames = fromApp(group[0].frames);
  const callee = group[0].frames.at(-frames.length - 1);
  const call = callee?.file && callAt(project, frames[0], asyncFormOf);
  const form = call && asyncFormOf(call);
  if (!call || !form || !callee.file.includes(form.module)) return undefined;

  const where = `${form.name}Sync at ${shortPlace(frames[0])}`;
  const summary = `${where} holds the event loop. Its asynchronous form, ${form.module}.${form.name}, does the same work off it.`;
  const calls = callsToAwait(project, call, frames);
  // `exec` gives another kind of result than `execSync`.
  const isResultUsed = call.source.parentOf(call.node).type !== 'ExpressionStatement';
  if (form.module === 'child_process' && isResultUsed) {
    return { summary, edits: [], needs: [`${form.name} gives { stdout, stderr }, as text.`] };
  }
  if (!calls)
    return { summary, edits: [], needs: ['All its callers have to await it, and theirs.'] };
  const edits = new Edits();
  renameCall(edits, call, form);
  const needs = awaitCalls(edits, calls);
  return { summary, edits: edits.list(), needs };
}

/**
 * @param {Project} _project
 * @param {Finding} finding
 * @returns {Advice | undefined}
 */
function startEarlier(_project, finding) {
  const place = finding.culprit ? ` at ${shortPlace(finding.culprit)}` : '';
  if (shareOf(finding, ({ file }) => file.startsWith('node:internal/modules/')) >= 0.6) {
    const summary = `A module is loaded on first use${place}. Require it at start-up, before the app listens.`;
    return { summary, edits: [], needs: [] };
  }
  if (shareOf(finding, ({ file }) => isOurFile(file)) < 0.6) return undefined;
  /** @param {RegExp} pattern */
  const shareOfOurs = (pattern) =>
    shareOf(finding, ({ file }) => isOurFile(file) && pattern.test(file));
  const isCopying = shareOfOurs(/values.(en|de)coder/) - shareOfOurs(/lib.capture./) >= 0.5;
  const summary = isCopying
    ? `The time goes into copying data to or from a worker${place}. Move the whole route with Nexus.route, body parser included, so that only bytes cross.`
    : `The time goes into preparing a task or a route${place}. Make it once, and pass it to Nexus.warm before the app listens.`;
  return { summary, edits: [], needs: [] };
}

module.exports = { shareOfPackages, startEarlier, useAsyncForm, useDropIn };
