'use strict';

// The same routes, and the same echo, on either side: `node server.js ours|node http|tcp [files…]`.

const fs = require('node:fs');
const { Transform, pipeline } = require('node:stream');
const { StringDecoder } = require('node:string_decoder');
const { answerParent } = require('../harness/server.js');

const [side, protocol, smallFile, largeFile] = process.argv.slice(2);
const GREETING = 'Hello, world!';
const BACKLOG = 65535;

function ours() {
  const { FileSystem, IO, Net } = require('../../lib/index.js');
  const route = async ({ request, response }) => {
    response.set('Content-Type', 'text/plain');
    if (request.url === '/') return response.send(GREETING);
    const file = request.url === '/file' ? smallFile : largeFile;
    const { type } = await FileSystem.stat(file);
    if (type !== FileSystem.FileType.Regular) return response.status(404).send();
    const input = new IO.ReadableStream(new IO.FilePushDevice(file));
    if (file === largeFile) input.pushFilter(new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE'));
    input.pipe(new IO.WritableStream(response));
    await input.resume();
  };
  const echo = (socket) => new IO.ReadableStream(socket).pipe(socket);
  const server = protocol === 'http' ? new Net.HTTP.Server() : new Net.TCP.Acceptor();
  server.on('connection', protocol === 'http' ? route : echo);
  process.send(server.bind('127.0.0.1', 0).listen(BACKLOG).address().port);
}

function node() {
  const route = (req, res) => {
    res.setHeader('Content-Type', 'text/plain');
    if (req.url === '/') return res.end(GREETING);
    const file = req.url === '/file' ? smallFile : largeFile;
    fs.stat(file, (error, stats) => {
      if (error || !stats.isFile()) return res.writeHead(404).end();
      if (file === smallFile) return fs.createReadStream(file).pipe(res);
      const decoder = new StringDecoder('utf8');
      const transform = (chunk, _, done) =>
        done(null, Buffer.from(decoder.write(chunk), 'utf16le'));
      pipeline(fs.createReadStream(file), new Transform({ transform }), res, () => {});
    });
  };
  const echo = (socket) => socket.on('error', () => {}).pipe(socket);
  const server =
    protocol === 'http'
      ? require('node:http').createServer(route)
      : require('node:net').createServer({ noDelay: true }, echo);
  server.listen(0, '127.0.0.1', BACKLOG, () => process.send(server.address().port));
}

answerParent();
({ ours, node })[side]();
