'use strict';

const dns = require('node:dns');
const { EventEmitter } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { promisify } = require('node:util');
const { addressInfo, isLoopback } = require('../addresses.js');
const { attachStandIn, deliver, detachStandIn, startListening } = require('../handles.js');
const { unpackError } = require('../protocol.js');

/** @import { Binding } from '../addresses.js' */
/** @import { Handle } from '../handles.js' */
/** @import { InstanceConfig } from '../protocol.js' */
/** @import { Connections } from './connections.js' */
/** @import { Parent } from './parent.js' */
/** @import { Shutdown } from './shutdown.js' */

/** @typedef {http.RequestListener | http.Server} Servable */

/**
 * Whether it is a server of `node:http` or of `node:https`.
 * @param {unknown} value
 * @returns {value is http.Server}
 */
const isHttpServer = (value) => value instanceof net.Server && 'closeIdleConnections' in value;

/** @type {(server: unknown, app: unknown) => boolean} Whether it is the app, or a server for it. */
const serves = (server, app) =>
  server === app ||
  (isHttpServer(server) && server.listeners('request').some((each) => each === app));

/**
 * Reads both forms: `listen(options)` and `listen(port, host, backlog)`, whose last two are optional.
 * @param {any[]} args
 * @returns {net.ListenOptions}
 */
function readListenArguments([first, ...rest]) {
  if (typeof first === 'object' && first !== null) return first;
  const host = typeof rest[0] === 'string' ? rest[0] : undefined;
  return { port: first, host, backlog: rest.find((each) => typeof each === 'number') };
}

/** @param {string | undefined} host */
async function resolveHost(host) {
  return host ? (await promisify(dns.lookup)(host)).address : undefined;
}

/**
 * The app's servers on the served port. The port is the parent's, so they get a stand-in for it,
 * and keep their own options, timeouts and listeners.
 *
 * It emits `listen` when the app asks for the port, `listening` when a server can take connections,
 * and `failure` when the port cannot be bound at all.
 */
class Servers extends EventEmitter {
  #config;
  #parent;
  #connections;
  #shutdown;
  /** @type {Binding[]} What the app has asked for and got. */
  #bindings = [];
  /** @type {Map<string, http.Server>} */
  #byAddress = new Map();
  /** @type {http.Server | undefined} It takes the connections of any other address. */
  #main;
  /** @type {{ value: Servable, server: http.Server, plannedHost: string | undefined } | undefined} */
  #export;
  /** @type {Promise<unknown>} The parent is asked for one binding at a time. */
  #lastBind = Promise.resolve();
  /** @type {Map<http.Server, net.ListenOptions>} HTTP servers that the app has on other ports. */
  elsewhere = new Map();

  /**
   * @param {InstanceConfig} config
   * @param {Parent} parent
   * @param {Connections} connections
   * @param {Shutdown} shutdown
   */
  constructor(config, parent, connections, shutdown) {
    super();
    this.#config = config;
    this.#parent = parent;
    this.#connections = connections;
    this.#shutdown = shutdown;
    this.#interceptListen();
  }

  /**
   * @param {string} address The address of the listener that accepted it.
   * @param {Handle} connection
   */
  deliver(address, connection) {
    deliver(this.#byAddress.get(address) ?? this.#main, connection);
  }

  /**
   * Serves the export of an app that has not asked for the port.
   * @param {Servable} value
   * @param {string | undefined} plannedHost What the app would ask for, going by its files.
   */
  async serveExport(value, plannedHost) {
    const server = typeof value === 'function' ? http.createServer(value) : value;
    this.#export = { value, server, plannedHost };
    const hasOwnPort = server.listening || this.elsewhere.has(server);
    let address = this.#config.address;
    if (!hasOwnPort) attachStandIn(server, () => addressInfo(address, this.#config.port));
    this.#adopt(server);
    address = await this.#bindExport();
    if (!hasOwnPort) startListening(server);
    if (!hasOwnPort || !server.listening) {
      await new Promise((resolve) => server.once('listening', resolve));
    }
    this.#main ??= server;
    this.emit('listening');
  }

  #interceptListen() {
    const { listen } = net.Server.prototype;
    const servers = this;
    /** @this {net.Server} @param {any[]} args */
    net.Server.prototype.listen = function listenOnServedPort(...args) {
      const options = readListenArguments(args);
      if (!isHttpServer(this)) return Reflect.apply(listen, this, args);
      const isServedPort = Number(options.port) === servers.#config.port;
      const isExport = this === servers.#export?.server && !servers.elsewhere.has(this);
      if (isServedPort && (isExport || !this.listening)) {
        const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined;
        servers.#listen(this, options, callback);
        return this;
      }
      // The export's stand-in makes way for the real port, through which it is then served too.
      if (isExport) detachStandIn(this);
      Reflect.apply(listen, this, args);
      servers.#noteOtherPort(this, options);
      return this;
    };
  }

  /**
   * @param {http.Server} server
   * @param {net.ListenOptions} options
   * @param {(() => void) | undefined} callback
   */
  async #listen(server, options, callback) {
    const isExport = server === this.#export?.server;
    let address = this.#config.address || options.host || '::';
    attachStandIn(server, () => addressInfo(address, this.#config.port));
    if (!isExport) this.#adopt(server);
    if (callback) server.once('listening', callback);
    options.signal?.addEventListener('abort', () => server.close(), { once: true });
    // An exported server has connections already, so it cannot wait for the parent's answer.
    if (isExport) startListening(server);
    this.emit('listen');
    try {
      address = await this.#bind(options, false);
    } catch (error) {
      detachStandIn(server);
      // An app that handles the error would go on without a port, and never become ready.
      if (this.#bindings.length === 0) this.emit('failure', error);
      else process.nextTick(() => server.emit('error', error));
      return;
    }
    if (!server.listening) return;
    if (!isExport) startListening(server);
    process.nextTick(() => {
      if (this.#byAddress.size === 0) this.#main = server;
      if (!this.#byAddress.has(address)) this.#byAddress.set(address, server);
      this.emit('listening');
    });
  }

  /**
   * @param {net.ListenOptions} options
   * @param {boolean} isImplicit Whether it is for the export, which counts until the app asks itself.
   * @returns {Promise<string>} The address that the server is to report.
   */
  #bind({ host, ipv6Only, backlog }, isImplicit) {
    const bound = this.#lastBind.then(async () => {
      if (this.#config.hasExplicitHost) return this.#config.address;
      const bindings = [...this.#bindings, { host: await resolveHost(host), ipv6Only, backlog }];
      const { address = '', error } = await this.#parent.ask({
        nexus: 'bind',
        bindings,
        isImplicit,
      });
      if (error) throw unpackError(error);
      if (!isImplicit) this.#bindings = bindings;
      return address;
    });
    this.#lastBind = bound.catch(() => {});
    return bound;
  }

  /** An export that the app itself puts on loopback, on whatever port, is served on loopback. */
  async #bindExport() {
    const value = this.#export?.value;
    const own = [...this.elsewhere].filter(([server]) => serves(server, value));
    const asked = own.length > 0 ? own.map(([, { host }]) => host) : [this.#export?.plannedHost];
    // A host in code that does not run need not exist here.
    const lookUp = (/** @type {string | undefined} */ host) => resolveHost(host).catch(() => {});
    const hosts = /** @type {(string | undefined)[]} */ (await Promise.all(asked.map(lookUp)));
    return this.#bind({ host: hosts.every(isLoopback) ? hosts[0] : undefined }, true);
  }

  /**
   * @param {http.Server} server
   * @param {net.ListenOptions} options
   */
  #noteOtherPort(server, options) {
    // The channel to the parent keeps an instance alive. This lets it see when the app is idle.
    server.unref();
    this.elsewhere.set(server, options);
    server.once('close', () => this.elsewhere.delete(server));
    if (this.#export && this.#bindings.length === 0) {
      this.#bindExport().catch((error) => this.emit('failure', error));
    }
  }

  /**
   * Tracks a server's connections, and makes closing it retire this instance.
   * @param {http.Server} server
   */
  #adopt(server) {
    this.#connections.track(server);
    const { close } = server;
    // Closing at once would drop idle connections on which a request is about to arrive.
    server.close = (callback) => {
      this.#shutdown.retire().then(() => close.call(server, callback));
      return server;
    };
  }
}

module.exports = { Servers, isHttpServer, serves };
