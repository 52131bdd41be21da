'use strict';

// The worker's counterpart of an app: one made by the same Express, with the same settings and no
// routes. It is there to be `req.app`, and to give requests and responses their prototypes.

const { IncomingMessage, ServerResponse } = require('node:http');
const { createRequire } = require('node:module');
const { setField, sourcesOf } = require('../shared/fields.js');
const { ANSWERS } = require('../shared/protocol.js');
const { forbid, standIn, stayedOnMain } = require('../shared/stand-ins.js');
const { referencesIn, unpack } = require('../shared/unpack.js');
const { changedApp } = require('./changes.js');

/** @import { AppDescription } from '../describe-app.js' */
/** @import { Bag, LiveApp } from '../shared/protocol.js' */
/** @import { CapturedValues } from './captured.js' */

const PARTS = /** @type {const} */ (['settings', 'locals', 'own']);
/** @type {LiveApp} */
const NO_DATA = { settings: {}, locals: {}, own: {} };

/**
 * @param {Bag} store
 * @param {string} name
 * @returns {Bag} The same, but for refusing changes, which no other thread would see.
 */
function readOnly(store, name) {
  const refuse = (/** @type {unknown} */ _, /** @type {PropertyKey} */ key) => {
    throw changedApp(`${name}.${String(key)}`);
  };
  // An app that is mounted on this one inherits from it, and sets properties of its own past these.
  return new Proxy(store, { defineProperty: refuse, deleteProperty: refuse });
}

/**
 * @param {object} app
 * @param {string} key
 * @param {unknown} value
 */
function defineReadOnly(app, key, value) {
  const set = () => {
    throw changedApp(`app.${key}`);
  };
  Object.defineProperty(app, key, { get: () => value, set, configurable: true });
}

/**
 * A constructor whose instances have an app's prototype from the start, which V8 much prefers.
 * @param {any} Base
 * @param {object} prototype
 * @returns {any}
 */
function withPrototype(Base, prototype) {
  /**
   * @this {unknown}
   * @param {unknown} argument
   */
  function Message(argument) {
    Base.call(this, argument);
  }
  Message.prototype = prototype;
  return Message;
}

class WorkerApp {
  /** @type {string[]} Methods of `res` that only the main thread's Express has been patched with. */
  wrapped = [];
  /** @type {Record<keyof LiveApp, Bag>} */
  #stores;
  #data = NO_DATA;

  /**
   * @param {AppDescription} description
   * @param {CapturedValues} captured
   */
  constructor({ file, mountpath, path, isMounted, parts, sources }, captured) {
    /** @type {number[]} The captured values that it was made with. */
    this.needs = referencesIn(parts[1]);
    this.express = createRequire(file)(file);
    const app = this.express();
    this.app = app;
    const { settings, engines, request, response } = unpack(parts, stayedOnMain, (id, name) =>
      captured.get(id, name),
    );
    for (const [key, value] of Object.entries(settings)) app.set(key, value);
    Object.assign(app.engines, engines);
    for (const side of /** @type {const} */ (['request', 'response'])) {
      this.#markPatches(side, sources[side]);
      Object.defineProperties(app[side], side === 'request' ? request : response);
    }
    Object.assign(app, { mountpath, path: () => path });
    if (isMounted) app.parent = standIn(true, () => stayedOnMain('app.parent', 'another app'));
    for (const key of ['emit', 'listen', 'handle'])
      app[key] = standIn(true, () => stayedOnMain(`app.${key}`, "about the main thread's app"));

    this.#stores = { settings: app.settings, locals: app.locals, own: app };
    app.settings = readOnly(app.settings, 'app.settings');
    app.locals.settings = app.settings;
    app.locals = readOnly(app.locals, 'app.locals');
    this.Request = withPrototype(IncomingMessage, app.request);
    this.Response = withPrototype(ServerResponse, app.response);
  }

  /**
   * Deals with what the app changed on Express's own prototypes, outside any set-up.
   * @param {'request' | 'response'} side
   * @param {Record<string, string>} sources
   */
  #markPatches(side, sources) {
    const own = sourcesOf(this.express[side]);
    for (const key of Object.keys(sources).filter((each) => sources[each] !== own[each])) {
      // The main thread's wrappers of Node's methods see the traffic in any case.
      if (key in (side === 'request' ? IncomingMessage : ServerResponse).prototype) continue;
      if (side === 'response' && ANSWERS.includes(key)) this.wrapped.push(key);
      else forbid(this.app[side], key, () => stayedOnMain(`express.${side}.${key}`, 'a patch'));
    }
  }

  /** @param {LiveApp} data The app's data as the latest request found it. */
  update(data = NO_DATA) {
    if (data === this.#data) return;
    for (const part of PARTS) {
      const store = this.#stores[part];
      for (const key of Object.keys(this.#data[part])) if (!(key in data[part])) delete store[key];
      for (const key of Object.keys(data[part])) {
        if (part === 'own') defineReadOnly(store, key, data[part][key]);
        else setField(store, key, data[part][key]);
      }
    }
    this.#data = data;
  }
}

module.exports = { WorkerApp };
