'use strict';

const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { IO, Net } = require('nexus-parallel');

const HOST = '127.0.0.1';

/** One of our servers on a free port, until the test ends. It keeps its `errors`. */
function listen(t, Kind, listener, options, host = HOST) {
  const server = new Kind(options);
  const errors = [];
  server.on('connection', listener);
  server.on('error', (error) => errors.push(error));
  const { port } = server.bind(host, 0, true).listen().address();
  t.after(() => server.close({ timeout: 0 }));
  return { server, errors, port, url: `http://${host.includes(':') ? `[${host}]` : host}:${port}` };
}

const serveHttp = (t, ...rest) => listen(t, Net.HTTP.Server, ...rest);
const serveTcp = (t, ...rest) => listen(t, Net.TCP.Acceptor, ...rest);

/** One of Node's servers on a free port, until the test ends. */
async function serveNode(t, server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, HOST), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** A raw client. `closed` gives all that it got, once the server has ended the connection. */
function dial(t, port, ...writes) {
  const socket = net.connect(port, HOST).setEncoding('latin1');
  const client = { socket, text: '', error: undefined };
  socket.on('data', (text) => {
    client.text += text;
  });
  socket.on('error', (error) => {
    client.error = error;
  });
  client.closed = new Promise((resolve) => socket.on('close', () => resolve(client.text)));
  for (const text of writes) socket.write(text, 'latin1');
  t.after(() => socket.destroy());
  return client;
}

/** The whole of a push device. */
async function readAll(device) {
  const chunks = [];
  for await (const chunk of new IO.ReadableStream(device)) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

/** Node's own response, with its `body`. */
async function get(url, options) {
  const [response] = await once(http.get(url, { agent: false, ...options }), 'response');
  return Object.assign(response, { body: Buffer.concat(await response.toArray()) });
}

/** A request without a body. */
const request = (target = '/', more = '') => `GET ${target} HTTP/1.1\r\nHost: a\r\n${more}\r\n`;

const hasIPv6 = Object.values(require('node:os').networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');
const ipv6Only = { skip: !hasIPv6 && 'this machine has no IPv6 loopback' };

module.exports = {
  HOST,
  dial,
  get,
  ipv6Only,
  readAll,
  request,
  serveHttp,
  serveNode,
  serveTcp,
};
