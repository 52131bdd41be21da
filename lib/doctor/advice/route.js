'use strict';

// The cure that moves a whole handler, with its body parser: `Nexus.route`.

const { keyOf } = require('../../syntax/parse.js');
const { shortPlace } = require('../places.js');
const { Edits } = require('./edits.js');
const { needsOf } = require('./needs.js');
const { bodyParserOf, callsOf, splitArguments } = require('./registration.js');
const { shareOfPackages } = require('./replacements.js');

/** @import { Finding } from '../findings.js' */
/** @import { Code } from './definitions.js' */
/** @import { Advice } from './index.js' */
/** @import { Need } from './needs.js' */
/** @import { Registration } from './registration.js' */
/** @import { Node, Project } from './source.js' */

/** From this share of the time on, an app-wide body parser is worth an edit of its own. */
const MIN_PARSER_SHARE = 0.15;
/** What popular middleware puts on `req` and cannot be copied. */
const LIVE_FIELDS =
  /^(session|isAuthenticated|logIn|login|logOut|logout|flash|csrfToken|db|container|scope)$/;
const LOGGERS = ['log', 'logger'];

/**
 * The fields of `req` that the handler names.
 * @param {Code[]} functions
 */
function requestFields(functions) {
  const fields = functions.flatMap(({ source, node }) =>
    source
      .within(node)
      .filter(
        (each) => each.object?.name !== undefined && each.object.name === node.params[0]?.name,
      )
      .map(keyOf),
  );
  return [...new Set(fields)].filter((field) => field !== undefined);
}

/**
 * Puts a handle to the request's logger in its place, in a middleware ahead of the route.
 * @param {Edits} edits
 * @param {Registration} registration
 * @param {string} field
 * @returns {string} The name of the middleware.
 */
function lendLogger(edits, { source }, field) {
  const name = `lend${field[0].toUpperCase()}${field.slice(1)}`;
  if (source.topScope.bindings.has(name)) return name;
  const parameters = source.isTypeScript
    ? 'req: any, _res: unknown, next: () => void'
    : 'req, res, next';
  edits.declare(
    source,
    `const ${name} = (${parameters}) => { req.${field} = Nexus.onMain(req.${field}); next(); };`,
  );
  return name;
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @returns {(Code & { argument: Node, use: Node }) | undefined} The app-wide parser that takes the time.
 */
function findAppWideParser(project, finding) {
  if (shareOfPackages(finding, 'body-parser', 'raw-body') < MIN_PARSER_SHARE) return undefined;
  const files = finding.stacks.flatMap(({ frames }) => frames.map(({ file }) => file));
  const kind =
    files.map((file) => /body-parser.lib.types.(\w+)/.exec(file)?.[1]).find(Boolean) ?? 'json';
  for (const source of project.sources()) {
    for (const use of callsOf(source, ['use'])) {
      for (const argument of splitArguments(use).handlers) {
        const parser = bodyParserOf(project, source, argument);
        const isOfKind =
          parser?.source === source && source.textOf(parser.node.callee).endsWith(kind);
        if (parser && isOfKind) return { ...parser, argument, use };
      }
    }
  }
  return undefined;
}

/**
 * Has an app-wide parser pass over one route, and leaves it in place for all others.
 * @param {Edits} edits
 * @param {NonNullable<ReturnType<typeof findAppWideParser>>} parser
 * @param {string} route
 */
function skipRoute(edits, { source, argument }, route) {
  const [method, path] = route.split(/ (.*)/);
  const pattern = path
    .replace(/[.+?^$()[\]{}|\\/]/g, '\\$&')
    .replace(/\*\w*/g, '.*')
    .replace(/:\w+/g, '[^/]+');
  const typed = source.isTypeScript ? ': any' : '';
  const unless = `const unless = (route${typed}, parser${typed}) => (req${typed}, res${typed}, next${typed}) => route.test(\`\${req.method} \${req.baseUrl}\${req.path}\`) ? next() : parser(req, res, next);`;
  if (!source.topScope.bindings.has('unless')) edits.declare(source, unless);
  edits.wrap(source, argument, argument, `unless(/^${method} ${pattern}\\/?$/i, `, ')');
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @param {Registration} registration
 * @returns {Advice & { isReady: boolean }} It is ready if the handler can stay as it is.
 */
function moveRoute(project, finding, registration) {
  const { source, call, argument, functions } = registration;
  const edits = new Edits();
  edits.importNexus(source);
  /** @type {Need[]} */
  const needs = needsOf(project, source, [{ source, node: argument }, ...functions]);
  let lenders = '';
  for (const field of requestFields(functions)) {
    if (LOGGERS.includes(field)) {
      lenders += `${lendLogger(edits, registration, field)}, `;
      needs.push({
        kind: 'note',
        text: `req.${field} stays on the main thread, so it needs Nexus.onMain.`,
      });
    } else if (LIVE_FIELDS.test(field)) {
      const text = `req.${field} belongs to the main thread. Use it in a middleware ahead of the route, or put a Nexus.onMain handle on req.`;
      needs.push({ kind: 'onMain', text });
    }
  }
  for (const need of needs) need.edit?.(edits);

  const previous = call.arguments[call.arguments.indexOf(argument) - 1];
  const ownParser = previous && bodyParserOf(project, source, previous);
  const appWide = ownParser ? undefined : findAppWideParser(project, finding);
  let summary = `Put Nexus.route around the handler at ${shortPlace(source.placeOf(argument))}`;
  if (ownParser) {
    edits.wrap(source, previous, argument, `${lenders}warmed(Nexus.route([`, ']))');
    summary += ', with its body parser.';
  } else if (appWide) {
    const { callee, arguments: options } = appWide.node;
    const isHere = appWide.source === source;
    if (!isHere) edits.import(source, 'express', 'express');
    const name = isHere ? source.textOf(callee) : `express.${callee.property?.name ?? callee.name}`;
    const parser = `${name}(${options.map((/** @type {Node} */ each) => appWide.source.textOf(each).replace(/\s*\n\s*/g, ' ')).join(', ')})`;
    edits.wrap(source, argument, argument, `${lenders}warmed(Nexus.route([${parser}, `, ']))');
    skipRoute(edits, appWide, String(finding.route));
    const place = shortPlace(appWide.source.placeOf(appWide.use));
    summary = `The body parser at ${place} parses this route's body on the event loop. Move it into the route, inside Nexus.route, and have the app-wide one pass over it.`;
    needs.push({ kind: 'note', text: 'Middleware ahead of the route then finds no req.body.' });
  } else {
    edits.wrap(source, argument, argument, `${lenders}warmed(Nexus.route(`, '))');
    summary += '.';
  }
  return {
    summary,
    edits: edits.list(),
    needs:
      needs.length > 0
        ? needs.map(({ text }) => text)
        : ['Its source shows nothing that needs a setup or an onMain.'],
    isReady: needs.every(({ kind }) => kind !== 'onMain'),
  };
}

module.exports = { moveRoute };
