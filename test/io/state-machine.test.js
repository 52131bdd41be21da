'use strict';

// Seeded random sequences of commands, over every kind of source and target.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { Readable, Writable } = require('node:stream');
const { test } = require('node:test');
const { setImmediate: tick, setTimeout: sleep } = require('node:timers/promises');
const zlib = require('node:zlib');
const fc = require('fast-check');
const { IO, Net } = require('nexus-parallel');
const { TRANSITIONS } = require('../../lib/io/flow/states.js');
const { HOST, serveNode } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { file, sampleText } = require('../support/streams.js');

const RUNS = Number(process.env.NEXUS_FLOW_RUNS ?? 40);
const SEED = Number(process.env.NEXUS_FLOW_SEED ?? 1);
const DATA = Buffer.from(sampleText(45_000));
const INPUT = file(DATA);
const PIECES = Array.from({ length: 8 }, (_, n) => DATA.subarray(n * 2e5, (n + 1) * 2e5));
const boom = new Error('boom');
const ignore = () => {};

test('the README has the table of states', () => {
  const page = fs.readFileSync(require.resolve('../../lib/io/flow/README.md'), 'utf8');
  const [[, ...events], ...rows] = page
    .match(/^\| .*/gm)
    .map((row) => row.split('|').slice(1, -1))
    .map((cells) => cells.map((cell) => cell.trim()));
  const table = rows.map(([state, ...next]) => [
    state,
    Object.fromEntries(next.map((to, at) => [events[at], to]).filter(([, to]) => to)),
  ]);
  assert.deepEqual(Object.fromEntries(table), TRANSITIONS);
});

/** One of our sockets, and Node's at its other end. */
async function connect(server) {
  const ours = new Net.TCP.Socket();
  const port = server.address().port;
  const [[theirs]] = await Promise.all([once(server, 'connection'), ours.connect(HOST, port)]);
  return { ours, theirs };
}

/** Each gives a device, and a way to make it fail. */
const SOURCES = {
  'a file that pushes': () => ({ device: new IO.FilePushDevice(INPUT) }),
  'a file that is pulled': () => ({ device: new IO.FilePullDevice(INPUT) }),
  'a Node stream'() {
    const device = Readable.from(PIECES);
    return { device, fail: () => device.destroy(boom) };
  },
  async 'a socket'(server) {
    const { ours, theirs } = await connect(server);
    (async () => {
      for (const piece of PIECES) await sleep(1, theirs.destroyed || theirs.write(piece));
      theirs.end();
    })();
    return { device: ours, fail: () => theirs.writableEnded || theirs.resetAndDestroy() };
  },
  "a user's device"() {
    const device = new IO.PushSourceDevice();
    let [next, loop] = [0];
    const run = async () => {
      while (device.state === 'resumed' && next < PIECES.length)
        await device.emit('data', PIECES[next++]);
      device.eof = next === PIECES.length;
      loop = undefined;
    };
    device.resume = () => {
      device.state = 'resumed';
      loop ??= tick().then(run);
      return loop;
    };
    device.pause = async () => Object.assign(device, { state: 'paused' });
    return { device, fail: () => device.emit('error', boom) };
  },
};

/** Each gives a sink, and what has reached it so far. */
const SINKS = {
  file() {
    const name = file();
    return { sink: new IO.FileSinkDevice(name), written: () => fs.readFileSync(name) };
  },
  node() {
    const chunks = [];
    const write = (chunk, _, done) => tick().then(() => chunks.push(chunk) && done());
    return { sink: new Writable({ write }), written: () => Buffer.concat(chunks) };
  },
  user() {
    const chunks = [];
    const write = async (chunk) => void ((await tick(chunk)) && chunks.push(Buffer.from(chunk)));
    return { sink: { write }, written: () => Buffer.concat(chunks) };
  },
  async socket(server) {
    const { ours, theirs } = await connect(server);
    const received = theirs.toArray().then(Buffer.concat, ignore);
    return { sink: ours, received: () => ours.close().then(() => received) };
  },
};

const COMMANDS = {
  resume: ({ stream }) => stream.resume(),
  pause: ({ stream }) => stream.pause(),
  pipe: ({ stream, pipeLate }) => pipeLate(stream),
  listen: ({ stream }) => stream.on('data', () => tick()),
  unlisten: ({ stream }) => stream.allOff('data'),
  close: ({ close }) => close(),
  closeFromListener: ({ stream, close }) => stream.once('data', close),
  abort: ({ controller }) => controller.abort(boom),
  breakSource: ({ fail }) => fail?.(),
  breakListener: ({ stream }) => stream.once('data', () => Promise.reject(boom)),
};

const commands = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.constantFrom('resume', 'resume', 'pause', 'pipe', 'listen', 'unlisten'),
  },
  fc.constantFrom('close', 'closeFromListener'),
  fc.constantFrom('abort', 'breakSource', 'breakListener'),
);
const plans = fc.record({
  targets: fc.array(fc.tuple(fc.constantFrom(...Object.keys(SINKS)), fc.boolean()), {
    minLength: 1,
    maxLength: 2,
  }),
  steps: fc.array(fc.tuple(commands, fc.nat(4)), { minLength: 2, maxLength: 8 }),
});

async function makeTarget(server, [kind, packed]) {
  const { sink, written, received } = await SINKS[kind](server);
  if (!packed) return { target: sink, written, received, decode: (bytes) => bytes };
  const target = new IO.WritableStream(sink);
  target.pushFilter(new IO.GzipFilter({ level: 1 }));
  return { target, written, received, decode: zlib.gunzipSync };
}

async function check(server, makeSource, plan) {
  const { device, fail } = await makeSource(server);
  const targets = [];
  for (const target of plan.targets) targets.push(await makeTarget(server, target));
  const controller = new AbortController();
  const stream = new IO.ReadableStream(device, { signal: controller.signal });
  const seen = { ends: 0, errors: 0, bytes: 0, unsettled: 0, atClose: [] };
  stream.on('end', () => seen.ends++);
  stream.on('error', () => seen.errors++);
  stream.on('progress', ({ done }) => Object.assign(seen, { bytes: done }));
  const track = (promise) => {
    seen.unsettled++;
    return Promise.resolve(promise)
      .then(ignore, ignore)
      .then(() => seen.unsettled--);
  };
  const sizes = () => targets.map(({ written }) => written?.().length);
  const close = () => {
    const closed = stream.close().then(() => seen.atClose.push(sizes()));
    return track(closed);
  };
  // A pull source starts with its pipe, and takes no more data after its end.
  const isPull = device.type === 'pull';
  const pipeLate = () => void (isPull || stream.pipe({ write: ignore }));
  const first = stream.pipe(...targets.map(({ target }) => target));
  const outcome = Promise.resolve(first).then(
    () => 'whole',
    (error) => (error.code === 'ERR_NEXUS_DISCONNECTED' ? 'whole' : 'failed'),
  );
  track(outcome);

  for (const [command, delay] of plan.steps) {
    if (isPull && seen.ends > 0) break;
    track(COMMANDS[command]({ stream, controller, fail, close, pipeLate }));
    if (delay > 0) await (delay === 1 ? tick() : sleep(delay - 1));
  }
  if (!isPull) track(stream.resume());
  await until(() => seen.unsettled === 0);
  await close();

  assert(seen.ends <= 1);
  const isWhole = (await outcome) === 'whole' && seen.ends === 1;
  // Only a socket can be closed early and still end well, with all that was read from it.
  if (isWhole && !(device instanceof Net.SocketDevice)) assert.equal(seen.bytes, DATA.length);
  if (isWhole) for (const atClose of seen.atClose) assert.deepEqual(atClose, sizes());
  for (const { written, received, decode } of targets) {
    const bytes = written?.() ?? (await received());
    if (isWhole) assert(decode(bytes).equals(DATA.subarray(0, seen.bytes)));
  }
  // A flow that never started has left its files open, and Windows cannot remove those.
  for (const { target, written } of targets) if (written) await target.close?.().catch(ignore);
  return isWhole;
}

for (const [name, makeSource] of Object.entries(SOURCES)) {
  test(`whatever is done to ${name}, every promise settles and no byte is missing`, async (t) => {
    const server = net.createServer();
    await serveNode(t, server);
    const outcomes = new Set();
    const property = fc.asyncProperty(plans, async (plan) => {
      outcomes.add(await check(server, makeSource, plan));
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    assert.equal(outcomes.size, 2);
  });
}
