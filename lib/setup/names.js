'use strict';

// What the name of a package or a method says about a call. The search for lost set-up runs no code,
// so names are its evidence of what a call is for.

const NEXUS = 'nexus-parallel';

/** @param {string} words */
const setOf = (words) => new Set(words.split(' '));

/** Using these is no set-up, whatever is done with them. */
const ORDINARY = setOf(
  `${NEXUS} express pino winston bunyan debug loglevel log4js morgan consola signale @opentelemetry/api node:async_hooks`,
);
/**
 * NestJS has many packages, and its app is as little a task's business as Express's is.
 * @param {string} name
 */
const isOrdinary = (name) => ORDINARY.has(name) || name.startsWith('@nestjs/');
const LOGGING = setOf('log trace debug verbose info notice warn warning error fatal silly http');
/** These are called to check something or to send it somewhere. */
const NOT_CONFIGURING = setOf(
  'parse parseAsync validate validateSync validateAsync assert attempt toFile writeFile pipe emit',
);
/** These end something, as an app does when it shuts down. */
const ENDING = setOf('close destroy disconnect dispose end quit shutdown stop terminate');
/** These methods call their callback now, or once. */
const ITERATING = setOf('forEach each map flatMap filter reduce times');
const WAITING = setOf('then catch finally');
const STARTING = setOf('listen serve once connect');
/** These call theirs for each request or event. */
const RECURRING = setOf('get post put patch delete head options all use route param createServer');
/** These call theirs again and again, by the clock. */
const TIMING = setOf('setInterval schedule scheduleJob');
const LISTENING = setOf('on addListener');
const REQUEST_NAMES = setOf('req request ctx _req _request');
/** These change their first argument. */
const MUTATING = setOf(
  'assign defineProperty defineProperties setPrototypeOf set merge defaults defaultsDeep extend',
);
/** So do these helpers, by which code puts a class or a module's exports together. */
const BUILDING = /^(inherits|applyMixins|__export|__reExport|_create_?[cC]lass)$/;
/** These change the collection that they are called on. */
const CHANGING = setOf('add clear delete fill pop push set shift sort splice unshift');
/** What a package's function by one of these names gives is a new value, and no part of the package. */
const MAKING = /^(parse|(safeL|l)oad|clone\w*|(from|to)[A-Z]\w*)$/;
/** A call of a package's function by one of these names is set-up even if its result is kept. */
const CONFIGURING =
  /^(changeLanguage|config(ure)?|init|use|seed|locale|(update|define|set)Locale|set(Default\w*|Options?)?|register\w*)$/;

/** So is one of these on an object that a package has made, whose other methods often give a new one. */
const INITIALISING = /^(changeLanguage|config(ure)?|init|register\w*)$/;
/** A method of the app's with such a name is followed even if its result is kept. */
const PREPARING =
  /^(add|config(ure)?|init(iali[sz]e)?|(re)?load|prepare|refresh|register|seed|set(up)?|start|use|warm)(?![a-z])/;

module.exports = {
  BUILDING,
  CHANGING,
  CONFIGURING,
  ENDING,
  INITIALISING,
  ITERATING,
  LISTENING,
  LOGGING,
  MAKING,
  MUTATING,
  NEXUS,
  NOT_CONFIGURING,
  PREPARING,
  RECURRING,
  REQUEST_NAMES,
  STARTING,
  TIMING,
  WAITING,
  isOrdinary,
};
