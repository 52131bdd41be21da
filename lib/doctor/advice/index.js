'use strict';

// Chooses the cure for each finding.

const { isOurFile } = require('../../monitor/frames.js');
const { shortPlace } = require('../places.js');
const { isNestFrame } = require('./calls.js');
const { findRegistration } = require('./registration.js');
const { shareOfPackages, startEarlier, useAsyncForm, useDropIn } = require('./replacements.js');
const { moveRoute } = require('./route.js');
const { Project } = require('./source.js');
const { moveFunction } = require('./task.js');

/** @import { Finding } from '../findings.js' */

/**
 * @typedef {object} Advice
 * @property {string} summary
 * @property {import('./edits.js').Edit[]} edits
 * @property {string[]} needs What else the move takes.
 */

/** @typedef {Finding & { advice: Advice }} AdvisedFinding */

/**
 * What can be said when the source does not show where to edit.
 * @param {Finding} finding
 * @param {boolean} canMoveRoute
 * @returns {Advice}
 */
function adviceInWords(finding, canMoveRoute) {
  const { culprit } = finding;
  const subject = culprit ? `${culprit.function} (${shortPlace(culprit)})` : 'the work';
  const parser =
    shareOfPackages(finding, 'body-parser') >= 0.5
      ? ', with its body parser: Nexus.route([express.json(), handler])'
      : '';
  // A controller's method is no handler of Express's, so `Nexus.route` cannot go around it.
  const isNest = finding.stacks[0]?.frames.some(isNestFrame);
  const summary =
    canMoveRoute && !isNest
      ? `Put Nexus.route around this route's handler${parser}. Or move only ${subject} with Nexus.task.`
      : `Move ${subject} into a function of its own, put Nexus.task around that, and await it.`;
  const needs = [
    'What it uses that is not plain data needs Nexus.setup, or Nexus.onMain if it is a connection or shared state.',
  ];
  if (isNest)
    needs.push(
      "If the reply is large, pass the method's @Req(), @Res() and @Next() to a Nexus.route, which serialises it on the worker too.",
    );
  return { summary, edits: [], needs };
}

/**
 * @param {Finding} finding Outside any request, and with no frame of the app's own.
 * @returns {Advice}
 */
function adviceWithoutCulprit({ stacks }) {
  const frame = stacks[0]?.frames.find(
    ({ file }) => file.includes('node_modules') && !isOurFile(file),
  );
  const summary = frame
    ? `The time is in ${frame.function} (${shortPlace(frame)}), in a callback of that package's own. Move the code that uses the package into a Nexus.task or a Nexus.route, or give it less data at a time.`
    : "Neither your code nor a package's was running. That is garbage collection, often after a heavy route; a machine that is too busy; or a native call that never returned.";
  return { summary, edits: [], needs: [] };
}

/**
 * @param {Finding} finding Of a route whose handler has `Nexus.route` around it.
 * @returns {Advice}
 */
function adviceForMovedRoute(finding) {
  const cure =
    shareOfPackages(finding, 'body-parser', 'raw-body') >= 0.5
      ? 'Its body parser does not. Move that inside, as in Nexus.route([express.json(), handler]), and have any app-wide parser pass over this route.'
      : 'What is left on the event loop is the middleware ahead of it, its onMain calls, and passing on its request and reply. A garbage collection or a busy machine can show here too.';
  return { summary: `The handler runs on a worker already. ${cure}`, edits: [], needs: [] };
}

/**
 * A route's handler moves as it is, so that is the first choice. A function alone is the better
 * move where the handler would have to be rewritten.
 * @param {Project} project
 * @param {Finding} finding
 * @returns {Advice}
 */
function adviceFor(project, finding) {
  const replacement =
    startEarlier(project, finding) ?? useDropIn(project, finding) ?? useAsyncForm(project, finding);
  if (replacement) return replacement;
  if (finding.route === null && !finding.culprit) return adviceWithoutCulprit(finding);
  const registration = findRegistration(project, finding);
  const route =
    registration && !registration.isMiddleware && !registration.isMoved
      ? moveRoute(project, finding, registration)
      : undefined;
  const task = moveFunction(project, finding);
  if (route && (route.isReady || !task)) {
    const alternative = task ? ` Or move only ${task.name}, with Nexus.task(${task.name}).` : '';
    return { summary: route.summary + alternative, edits: route.edits, needs: route.needs };
  }
  if (!task && registration?.isMoved) return adviceForMovedRoute(finding);
  if (!task) return adviceInWords(finding, finding.route !== null && !registration);
  const reasons = route
    ? ['Nexus.route around the whole handler would take more:', ...route.needs]
    : [];
  return { summary: task.summary, edits: task.edits, needs: [...task.needs, ...reasons] };
}

/**
 * @param {Finding[]} findings
 * @param {Iterable<string>} files The app's own.
 * @returns {Promise<AdvisedFinding[]>}
 */
async function advise(findings, files) {
  if (findings.length === 0) return [];
  const project = await Project.open(files);
  return findings.map((finding) => {
    try {
      // With no frame of the app's own, the line that registers the route is the nearest place.
      const culprit = finding.culprit ?? placeOfRoute(project, finding);
      const advice = adviceFor(project, finding);
      const { blocks, shortBlocks, requests } = finding;
      if (blocks === 1 && shortBlocks === 0 && requests > 2) {
        advice.needs.push(
          `Only one of its ${requests} requests blocked. If that was the first, warming up may be enough.`,
        );
      }
      return { ...finding, culprit, advice };
    } catch (error) {
      // The session's measurements are worth more than one edit.
      const message = `No edit could be worked out for ${finding.route}: ${/** @type {Error} */ (error).stack}`;
      process.emitWarning(message, { code: 'NEXUS_DOCTOR_ADVICE' });
      return { ...finding, advice: adviceInWords(finding, finding.route !== null) };
    }
  });
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @returns {Finding['culprit']}
 */
function placeOfRoute(project, finding) {
  const registration = findRegistration(project, finding);
  if (!registration) return undefined;
  const { source, argument } = registration;
  const { file, line } = source.placeOf(argument);
  const name = argument.name ?? argument.property?.name ?? argument.id?.name ?? '<anonymous>';
  return {
    function: name,
    file,
    line,
    column: argument.loc.start.column + 1,
    startLine: line,
    isAwaiting: false,
  };
}

module.exports = { advise };
