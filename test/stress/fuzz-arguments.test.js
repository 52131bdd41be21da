'use strict';

// Spoils the arguments and options of good calls. Each has to work, or to blame its caller.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { inspect } = require('node:util');
const { gzipSync } = require('node:zlib');
const Nexus = require('nexus-parallel');
const { readOptions } = require('../../lib/serve/options.js');
const { scratchFolder } = require('../support/scratch.js');
const { dice, effort } = require('./support.js');

const { IO, Net, FileSystem, image, qrcode } = Nexus;

// Spoiled paths are relative, and land here.
process.chdir(scratchFolder({ 'in.txt': 'some\ntext', 'module.js': 'exports.one = () => 1;' }));
// Windows cannot remove the folder while it is the current one.
process.prependListener('exit', () => process.chdir(__dirname));

function detached() {
  const view = new Uint8Array(8);
  structuredClone(view.buffer, { transfer: [view.buffer] });
  return view;
}

const oddities = () => [
  ...[undefined, null, true, false, 0, -0, 1, -1, 0.5, 255, 256, NaN, Infinity, -Infinity],
  ...[2 ** 31, 2 ** 32, 2 ** 53, 1e300, 1n, Symbol('odd')],
  ...['', ' ', '1', 'a\0b', '\ud800', '__proto__', 'constructor', 'toString', 'x'.repeat(5000)],
  ...[[], [null], [[]], new Array(2), {}, Object.create(null), { length: 2 }, new Map(), /a/],
  ...[new Date(NaN), Object('boxed'), () => 1, Buffer.alloc(0), Buffer.of(255), detached()],
  ...[new Float64Array(1), new SharedArrayBuffer(4), new DataView(new ArrayBuffer(3))],
];

const BYTES = Buffer.from('aGk=');
const control = { signal: new AbortController().signal, timeout: 60_000 };
const drawing = { errorCorrectionLevel: 'M', version: 2, maskPattern: 1, margin: 1, ...control };
const colours = { color: { dark: '#000', light: '#fff' }, rendererOpts: { deflateLevel: 1 } };
const identity = (value) => value;

/** Builds a filter, and sends a chunk and the end through it. */
const filter =
  (name) =>
  async (chunk, ...args) => {
    const built = new IO[name](...args);
    await built.process(chunk);
    await built.process(null);
  };

/** Uses a device or a server, and closes it. */
async function using(thing, use) {
  try {
    await use?.(thing);
  } finally {
    await thing.close();
  }
}

const pull = () => new IO.FilePullDevice('in.txt');
const sink = () => new IO.FileSinkDevice('out.txt');

/** By name: the call, and good arguments. No address is among them, so nothing is ever dialled. */
const calls = (png) => ({
  hash: [Nexus.hash, 'md5', BYTES, { encoding: 'hex', ...control }],
  iterations: [(iterations) => Nexus.hash('md5', 'a', { iterations, timeout: 5 }), 2],
  encode: [Nexus.base64.encode, BYTES, { url: true, ...control }],
  decode: [Nexus.base64.decode, BYTES, control],
  transcode: [Nexus.transcode, BYTES, 'utf-8', 'sjis', { fatal: true, bom: 'add', ...control }],
  toBuffer: [qrcode.toBuffer, [{ data: 'a', mode: 'byte' }], { ...drawing, ...colours, width: 50 }],
  toString: [qrcode.toString, 'a', { ...drawing, type: 'terminal', small: true, inverse: true }],
  toFile: [qrcode.toFile, 'out.png', 'a', { type: 'png', ...control }],
  create: [qrcode.create, 'a', drawing],
  resize: [image.resize, png, { width: 9, height: 7, fit: 'contain', format: 'webp', quality: 9 }],
  background: [image.resize, png, { background: { r: 1, g: 2, b: 3, alpha: 1 }, ...control }],
  limits: [image.resize, png, { withoutEnlargement: true, maxPixels: 1e6, background: 'red' }],
  metadata: [image.metadata, png, control],
  task: [(fn, options) => Nexus.task(fn, options)(1), identity, { scope: {} }],
  with: [(options) => Nexus.task(identity).with(options)(1), { ...control, transfer: [] }],
  run: [Nexus.run, identity, 1],
  offload: [Nexus.offload, `${process.cwd()}/module.js`],
  all: [Nexus.all, [identity, 1], control],
  allSettled: [Nexus.Promise.allSettled, [identity, 1], control],
  map: [Nexus.map, [1, 2], identity, { onProgress: identity, ...control }],
  atomic: [(a, b, c) => Nexus.atomic(a).compareExchange(b, c), 1, 2, 3],
  close: [Nexus.close, { timeout: 1000 }],
  configure: [
    (options) => {
      try {
        Nexus.configure(options);
      } finally {
        Nexus.configure({ threads: 1, priority: 0, maxQueue: 1e6, maxQueueBytes: 2 ** 30 });
      }
    },
    { threads: 1, priority: 1, maxQueue: 1, maxQueueBytes: 1, context: [], errors: [Error] },
  ],
  middleware: [Nexus.middleware, { maxWait: 1, cancelOnDisconnect: true }],
  serve: [readOptions, 'module.js', { port: 0, host: 'a', instances: 1, drainTimeout: 1 }],
  emitter: [
    (options, ...args) => new Nexus.EventEmitter(options).many(...args),
    ...[{ parallel: false }, 'name', identity, 2],
  ],
  schedulerTask: [(fn) => new Nexus.Scheduler.Task(fn), identity],
  context: [(globals, file) => new Nexus.Context(globals).eval('1', file), {}, 'a.js'],
  stat: [FileSystem.stat, 'in.txt'],
  join: [FileSystem.join, 'a', 'b'],
  absolute: [FileSystem.absolute, 'a', 'b'],
  conversion: [filter('EncodingConversionFilter'), BYTES, 'utf8', 'ucs2', { fatal: true }],
  base64Filter: [filter('Base64EncodeFilter'), BYTES, { url: true }],
  gzip: [filter('GzipFilter'), BYTES, { level: 1 }],
  gunzip: [filter('GunzipFilter'), gzipSync('a'), { maxOutput: 9 }],
  hashFilter: [filter('HashFilter'), BYTES, 'md5'],
  strings: [filter('UTF8StringFilter'), BYTES],
  lines: [filter('LineFilter'), BYTES, { quote: '"', maxLength: 9 }],
  taskFilter: [
    (...args) => new IO.TaskFilter(...args),
    ...[identity, { concurrency: 2, timeout: 9 }],
  ],
  transform: [(...filters) => IO.transform(...filters).destroy(), { process: identity }],
  open: [(file) => using(new IO.FilePushDevice(file)), 'in.txt'],
  read: [(size) => using(pull(), (device) => device.read(size)), 2],
  readSync: [(size) => using(pull(), (device) => device.readSync(size)), 2],
  seek: [(...args) => using(pull(), (device) => device.seek(...args)), 1, 'begin'],
  write: [(chunk) => using(sink(), (device) => device.write(chunk)), BYTES],
  writeSync: [(chunk) => using(new IO.WritableStream(sink()), (to) => to.writeSync(chunk)), BYTES],
  readable: [
    (...args) => using(new IO.ReadableStream(...args)),
    ...[{ type: 'pull', read: () => new ArrayBuffer(0) }, { signal: control.signal }],
  ],
  writable: [(device) => using(new IO.WritableStream(device)), { write: identity }],
  pushFilter: [
    (added) => using(new IO.ReadableStream(pull()), (stream) => stream.pushFilter(added)),
    { process: identity },
  ],
  pipe: [
    (target) => using(new IO.ReadableStream(pull()), (stream) => stream.pipe(target)),
    { write: identity },
  ],
  socket: [(options) => using(new Net.TCP.Socket(options)), { writeTimeout: 1, connectTimeout: 1 }],
  acceptor: [
    (options, reuse, backlog) =>
      using(new Net.TCP.Acceptor(options), (it) => it.bind('127.0.0.1', 0, reuse).listen(backlog)),
    ...[{ maxConnections: 1, writeTimeout: 1 }, false, 1],
  ],
  server: [
    (options, closing) =>
      using(new Net.HTTP.Server(options), (it) => it.bind('127.0.0.1', 0).listen().close(closing)),
    { maxHeaderSize: 9000, maxBodySize: 1, headersTimeout: 1, requestTimeout: 1 },
    { timeout: 1 },
  ],
});

const isPlain = (value) => Array.isArray(value) || value?.constructor === Object;

/** The path of every argument, option and part of an option. */
function places(value) {
  if (!isPlain(value)) return [];
  return Object.keys(value).flatMap((key) => [
    [key],
    ...places(value[key]).map((at) => [key, ...at]),
  ]);
}

/** A copy with one place replaced. */
function replace(value, [key, ...rest], odd) {
  if (key === undefined) return odd;
  if (!isPlain(value)) return value;
  return Object.assign(Array.isArray(value) ? [] : {}, value, {
    [key]: replace(value[key], rest, odd),
  });
}

function isFair(error) {
  if (String(error.code).startsWith('ERR_NEXUS_')) {
    return (
      error.status < 500 || ['ERR_NEXUS_TIMEOUT', 'ERR_NEXUS_UNCLONEABLE'].includes(error.code)
    );
  }
  // What is only handed on to Node, such as a path or an iterable, gets Node's own clear error.
  const isNodes = /^ERR_(INVALID_ARG_|OUT_OF_RANGE)/.test(error.code) || 'syscall' in error;
  return isNodes || /values on a detached/.test(error.message);
}

test('any argument or option gives a result, or an error that blames it', async () => {
  Nexus.configure({ threads: 1, priority: 0 });
  const roll = dice();
  const pick = (items) => items[roll(items.length)];
  const unfair = new Map();
  for (const [name, [call, ...good]] of Object.entries(calls(await qrcode.toBuffer('a')))) {
    await call(...good);
    const spots = places(good);
    const singles = spots.flatMap((at) => oddities().map((odd) => replace(good, at, odd)));
    const doubles = Array.from({ length: effort(10, 2000) }, () =>
      replace(pick(singles), pick(spots), pick(oddities())),
    );
    for (const args of [...singles, ...doubles]) {
      try {
        await call(...args);
      } catch (error) {
        const key = `${name}: ${error.code} ${/^ +at .*/m.exec(error.stack)}`;
        if (!isFair(error) && !unfair.has(key)) {
          unfair.set(key, `${error.message}: ${inspect(args, { maxStringLength: 20 })}`);
        }
      }
    }
  }
  assert(unfair.size === 0, [...unfair].map((entry) => entry.join('\n    ')).join('\n'));
});
