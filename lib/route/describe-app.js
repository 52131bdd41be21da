'use strict';

// Describes an Express app, so that a worker can make one that answers alike. What Express itself
// reads is described once, and again when it changes. The app's own data goes with each request.

const { EventEmitter } = require('node:events');
const { createRequire } = require('node:module');
const { setImmediate } = require('../timers.js');
const { hasCounterpart, idOf } = require('./app-values.js');
const { findExpress } = require('./find-express.js');
const { REQUEST_KEYS, RESPONSE_KEYS, sourcesOf } = require('./shared/fields.js');
const { Packer } = require('./shared/packer.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Linker } from '../values/encoder.js' */
/** @import { Packed } from './shared/packer.js' */
/** @import { Bag, LiveApp } from './shared/protocol.js' */

/**
 * @typedef {object} AppDescription
 * @property {string} file Of its Express.
 * @property {string | string[]} mountpath
 * @property {string} path
 * @property {boolean} isMounted
 * @property {Packed<{ settings: Bag, engines: Bag, request: Bag, response: Bag }>} parts
 *   `request` and `response` hold descriptors of what the app added to those prototypes.
 * @property {Record<'request' | 'response', Record<string, string>>} sources
 *   The text of the members of Express's own prototypes, which shows a worker what was patched.
 */

/** Express calls these if they are functions, whether or not the handler knows of them. */
const CALLED_SETTINGS = ['etag', 'json replacer', 'query parser', 'trust proxy', 'view'];
/** `app.set` makes these from the setting of the same name without "fn". */
const COMPILED_SETTINGS = ['etag fn', 'query parser fn', 'trust proxy fn'];
/** What Express puts on an app, besides the members of `express.application`. */
const APP_KEYS = 'request response cache engines settings locals mountpath parent router _router';

let nextId = 1;

/** @param {unknown} value */
const isPrimitive = (value) => Object(value) !== value;

/**
 * @param {string} key
 * @param {unknown} value
 */
function isFixedSetting(key, value) {
  if (Array.isArray(value)) return value.every(isPrimitive);
  return isPrimitive(value) || (typeof value === 'function' && CALLED_SETTINGS.includes(key));
}

/**
 * @param {object} nearest An app's prototype for requests or responses.
 * @param {object} base Express's.
 * @param {Set<PropertyKey>} nodes Where these are wrapped, the main thread's wrappers see the traffic.
 */
function addedMembers(nearest, base, nodes) {
  /** @type {Bag} */
  const added = {};
  for (let holder = nearest; holder !== base; holder = Object.getPrototypeOf(holder)) {
    for (const [key, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (key !== 'app' && !nodes.has(key) && !Object.hasOwn(added, key)) added[key] = descriptor;
    }
  }
  return added;
}

/** @param {object} record A mounted app inherits its parent's settings and engines. */
function inheritedKeys(record) {
  const keys = [];
  for (const key in record) keys.push(key);
  return keys;
}

class DescribedApp {
  id = 0;
  /** Whether it renders templates, which may call any function among `app.locals`. */
  hasViews = false;
  /** @type {unknown[]} The fixed settings and the engines, when `id` was given out. */
  #signature = [];
  /** @type {Record<'settings' | 'engines' | 'own', string[]> | undefined} */
  #keys;
  #express;
  #file;
  #builtInKeys;
  #defaultView;

  /** @param {any} app */
  constructor(app) {
    const { express, file } = findExpress(app);
    this.original = app;
    this.#express = express;
    this.#file = file;
    this.#builtInKeys = new Set([
      ...APP_KEYS.split(' '),
      ...Object.keys(express.application),
      ...Object.getOwnPropertyNames(EventEmitter.prototype),
    ]);
    this.#defaultView = express().get('view');
  }

  /** Listing keys takes longer than all the rest, so it is done once in a turn of the event loop. */
  #listKeys() {
    const app = this.original;
    this.#keys = {
      settings: inheritedKeys(app.settings).filter((key) => !COMPILED_SETTINGS.includes(key)),
      engines: inheritedKeys(app.engines),
      own: Object.keys(app).filter((key) => !this.#builtInKeys.has(key)),
    };
    setImmediate(() => {
      this.#keys = undefined;
    });
    return this.#keys;
  }

  /**
   * Looks at the app for one request, and takes a new `id` if the description is outdated.
   * @returns {LiveApp | undefined} Its data, if it has any.
   */
  read() {
    const app = this.original;
    const { settings, engines, locals } = app;
    /** @type {LiveApp | undefined} */
    let live;
    /** @type {(part: keyof LiveApp, key: string, value: unknown) => void} */
    const keep = (part, key, value) => {
      live ??= { settings: {}, locals: {}, own: {} };
      live[part][key] = value;
    };
    const signature = [];
    const keys = this.#keys ?? this.#listKeys();
    for (const key of keys.settings) {
      const value = settings[key];
      if (!isFixedSetting(key, value)) keep('settings', key, value);
      else if (Array.isArray(value)) signature.push(key, ...value);
      else signature.push(key, value);
    }
    for (const key of keys.engines) signature.push(key, engines[key]);
    for (const key in locals) if (locals[key] !== settings) keep('locals', key, locals[key]);
    for (const key of keys.own) keep('own', key, app[key]);

    const known = this.#signature;
    if (
      signature.length !== known.length ||
      signature.some((item, at) => !Object.is(item, known[at]))
    ) {
      this.#signature = signature;
      this.id = nextId++;
      this.hasViews = Boolean(settings['view engine']) || Object.keys(engines).length > 0;
    }
    return live;
  }

  /**
   * Express loads a view engine by name at its first use. If the app has loaded it already, it may have
   * given it helpers, and only an engine that is captured is checked for such lost set-up.
   * @param {Bag} engines
   */
  #addDefaultEngine(engines) {
    const name = String(this.original.settings['view engine'] ?? '').replace(/^\./, '');
    try {
      const engine = require.cache[createRequire(this.#file).resolve(name)]?.exports?.__express;
      if (typeof engine === 'function') engines[`.${name}`] = engine;
    } catch {
      // No package has that name.
    }
  }

  /**
   * @param {Linker} linker
   * @param {Trace} site
   * @returns {AppDescription}
   */
  describe(linker, site) {
    const app = this.original;
    const { request, response } = this.#express;
    const packer = new Packer(linker, (value) =>
      typeof value === 'function' || hasCounterpart(value) ? idOf(value, site) : undefined,
    );
    /** @type {[Bag, Bag]} */
    const [settings, engines] = [{}, {}];
    for (const key in app.settings) {
      const value = app.settings[key];
      const isOwn = value !== this.#defaultView && !COMPILED_SETTINGS.includes(key);
      if (isOwn && isFixedSetting(key, value)) settings[key] = value;
    }
    this.#addDefaultEngine(engines);
    for (const key in app.engines) engines[key] = app.engines[key];
    const parts = {
      settings: packer.fields(settings, 'app.settings'),
      engines: packer.fields(engines, 'app.engines'),
      request: packer.fields(addedMembers(app.request, request, REQUEST_KEYS), 'app.request'),
      response: packer.fields(addedMembers(app.response, response, RESPONSE_KEYS), 'app.response'),
    };
    return {
      file: this.#file,
      mountpath: String(app.mountpath),
      path: app.path(),
      isMounted: Boolean(app.parent),
      parts: [parts, packer.gaps],
      sources: { request: sourcesOf(request), response: sourcesOf(response) },
    };
  }
}

/** @type {WeakMap<object, DescribedApp>} */
const described = new WeakMap();

/** @param {any} app */
function describedApp(app) {
  const known = described.get(app) ?? new DescribedApp(app);
  described.set(app, known);
  return known;
}

module.exports = { DescribedApp, describedApp };
