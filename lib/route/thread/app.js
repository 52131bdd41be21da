'use strict';

// The worker's counterpart of an app: one made by the same Express, with the same settings and no
// routes. It is there to be `req.app`, and to give requests and responses their prototypes.

const { IncomingMessage, ServerResponse } = require('node:http');
const { createRequire } = require('node:module');
const { parentScope } = require('../../calls/control.js');
const { sourcesOf } = require('../shared/fields.js');
const { ANSWERS } = require('../shared/protocol.js');
const { forbid, standIn, stayedOnMain } = require('../shared/stand-ins.js');
const { referencesIn, unpack } = require('../shared/unpack.js');
const { changedApp } = require('./changes.js');
const { moveSentText } = require('./reply.js');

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

/** The call on whose behalf code runs. */
function currentCall() {
  const job = /** @type {any} */ (parentScope.getStore());
  return job?.root ?? job;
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
  /** @type {WeakMap<object, LiveApp>} By call. */
  #copies = new WeakMap();
  #latest = NO_DATA;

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
    moveSentText(app.response);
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

  /**
   * Gives the present call its copy of the app's data. Requests that overlap each see their own, so a
   * change to one is found by the request that made it.
   * @param {LiveApp} data
   */
  lend(data = NO_DATA) {
    if (data === NO_DATA && this.#latest === NO_DATA) return;
    this.#latest = data;
    this.#copies.set(currentCall(), data);
    for (const part of PARTS) {
      for (const key of Object.keys(data[part])) {
        if (!Object.getOwnPropertyDescriptor(this.#stores[part], key)?.get) this.#expose(part, key);
      }
    }
  }

  /**
   * @param {keyof LiveApp} part
   * @param {string} key
   */
  #expose(part, key) {
    const holder = part === 'own' ? this.app : this.app[part];
    Object.defineProperty(this.#stores[part], key, {
      enumerable: true,
      get: () => (this.#copies.get(currentCall()) ?? this.#latest)[part][key],
      set(value) {
        if (this === holder) throw changedApp(part === 'own' ? `app.${key}` : `app.${part}.${key}`);
        // This is a mounted app, which may have a setting of its own by that name.
        Object.defineProperty(this, key, {
          value,
          writable: true,
          enumerable: true,
          configurable: true,
        });
      },
    });
  }
}

module.exports = { WorkerApp };
