'use strict';

// This is the only file that knows how `node:net` works inside. It uses the TCP handles under
// servers and sockets as `node:cluster` does, because a handle can cross to another process without
// being read from or listened on, and a `net.Socket` or `net.Server` cannot.

const { once } = require('node:events');
const net = require('node:net');
const { getSystemErrorName } = require('node:util');

/** @import { ServerResponse } from 'node:http' */

/**
 * A connection or a listening socket. Each process that is sent one gets a descriptor of its own.
 * @typedef {object} Handle
 * @property {() => void} close
 * @property {(backlog: number) => number} listen
 * @property {(errno: number, connection: Handle) => void} onconnection
 */

/** @type {WeakMap<net.Server, Handle>} */
const standIns = new WeakMap();

/**
 * Binds a port, and takes the handle away from the server that did so.
 * @param {net.ListenOptions} options
 * @returns {Promise<{ handle: Handle, address: net.AddressInfo }>}
 */
async function openListeningHandle(options) {
  /** @type {any} */
  const server = net.createServer().listen(options);
  await once(server, 'listening');
  const opened = { handle: server._handle, address: server.address() };
  server._handle = null;
  return opened;
}

/**
 * Accepts connections until the handle is closed.
 * @param {Handle} handle
 * @param {number} backlog
 * @param {(connection: Handle) => void} onConnection
 */
function acceptOn(handle, backlog, onConnection) {
  handle.onconnection = (errno, connection) => {
    if (errno === 0) onConnection(connection);
    else console.error(`nexus: a connection was lost: ${getSystemErrorName(errno)}`);
  };
  handle.listen(backlog);
}

/** @param {Handle} handle */
function socketOf(handle) {
  return new net.Socket(/** @type {any} */ ({ handle }));
}

/**
 * Gives a server a handle that holds no port. From then on it is `listening`, and has an address.
 * @param {any} server
 * @param {() => net.AddressInfo} getAddress
 */
function attachStandIn(server, getAddress) {
  const succeed = () => 0;
  server._handle = {
    close: succeed,
    listen: succeed,
    ref: succeed,
    unref: succeed,
    getsockname(/** @type {object} */ out) {
      Object.assign(out, getAddress());
      return 0;
    },
  };
  standIns.set(server, server._handle);
}

/**
 * Leaves a server free to listen on a real port. Meanwhile, `deliver` still reaches it.
 * @param {any} server
 */
function detachStandIn(server) {
  server._handle = null;
}

/**
 * Makes a server with a stand-in ready for connections. It emits `listening` on the next tick.
 * @param {any} server
 */
function startListening(server) {
  const { address, port, family } = server.address();
  server._listen2(address, port, family === 'IPv6' ? 6 : 4);
}

/**
 * Has a server take a connection as one that it accepted itself, so that `maxConnections`,
 * `keepAlive`, `getConnections` and the rest work as they do under plain Node.
 * @param {any} server
 * @param {Handle} connection
 */
function deliver(server, connection) {
  const handle = server?._handle ?? standIns.get(server);
  if (handle) handle.onconnection(0, connection);
  else connection.close();
}

/**
 * The TCP socket under a TLS socket, or else the socket itself.
 * @param {any} socket
 * @returns {net.Socket}
 */
const tcpSocketOf = (socket) => socket._parent ?? socket;

/**
 * Whether an HTTP server has handed a socket to its `upgrade` or `connect` listener.
 * @param {any} socket
 */
const isUpgraded = (socket) => socket.parser === null;

/**
 * `getHeader` does not know the headers that were only passed to `writeHead`.
 * @param {ServerResponse} response
 */
function contentTypeOf(response) {
  const sent = /^content-type:(.*)/im.exec(Reflect.get(response, '_header') ?? '')?.[1];
  return String(sent ?? response.getHeader('content-type') ?? '').trim();
}

module.exports = {
  acceptOn,
  attachStandIn,
  contentTypeOf,
  deliver,
  detachStandIn,
  isUpgraded,
  openListeningHandle,
  socketOf,
  startListening,
  tcpSocketOf,
};
