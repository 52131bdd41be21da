'use strict';

const assert = require('node:assert/strict');
const { createSecretKey, randomBytes } = require('node:crypto');
const { after, before, describe, test } = require('node:test');
const { Queue } = require('bullmq');
const Nexus = require('../../lib/index.js');
const { MAX_BYTES, readReply } = require('../../lib/remote/format.js');
const stored = require('../fixtures/remote/format-1.json');
const values = require('../fixtures/remote/values.js');
const { fixture, output } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { skip } = require('../support/redis.js');
const { noticeboard, startSetting } = require('./setting.js');

const local = Nexus.offload(fixture('remote/tasks.js'));
const failureOf = (promise) => promise.then(assert.fail, (error) => error);

describe('remote calls', { skip }, () => {
  let setting;
  let worker;
  let remote;
  let tasks;
  let redis;

  before(async () => {
    setting = await startSetting();
    const esm = `esm=${fixture('remote/tasks.mjs')}`;
    worker = await setting.worker('--module', esm, '--concurrency', '1');
    remote = setting.connect();
    tasks = remote.offload('tasks');
    redis = setting.inspect();
  });
  after(() => setting?.end());

  test('arguments and results arrive as they do locally', async () => {
    for (const args of [...Object.values(values), [], [randomBytes(3_000_000)]]) {
      assert.deepEqual(await tasks.list(...args), args);
      assert.deepEqual(await local.list(...args), args);
    }
  });

  test('arguments are copied before the call returns', async () => {
    const bytes = Buffer.alloc(100_000, 1);
    const pending = tasks.echo(bytes);
    bytes.fill(2);
    assert.deepEqual(await pending, Buffer.alloc(100_000, 1));
  });

  test('an ES module is served', async () => {
    assert.equal(await remote.offload('esm').default('you'), 'Hello, you');
  });

  test('an error keeps its class, fields, cause and stack', async (t) => {
    class HttpError extends Error {}
    Nexus.configure({ errors: [HttpError] });
    t.after(() => Nexus.configure({ errors: [] }));
    const error = await failureOf(tasks.notFound(7));
    assert.deepEqual(error, await failureOf(local.notFound(7)));
    assert(error instanceof HttpError && error.cause instanceof RangeError);
    assert.deepEqual([error.message, error.id, error.status], ['No 7', 7, 404]);
    assert.match(error.stack, /notFound .*tasks\.js.*calls\.test\.js/s);
    for (const thrown of ['text', undefined, { code: 1 }]) {
      assert.deepEqual(await failureOf(tasks.raise(thrown)), thrown);
    }
    const aborted = await failureOf(tasks.raise(AbortSignal.abort().reason));
    assert(aborted instanceof DOMException);
    assert.deepEqual([aborted.name, aborted.code], ['AbortError', 20]);
  });

  test('built-in tasks give the local results and errors', async () => {
    const text = Buffer.from('Grüße');
    for (const call of [
      (on) => on.hash('sha256', 'abc'),
      (on) => on.hash('blake3', text, { iterations: 3, encoding: 'hex', timeout: 60_000 }),
      (on) => on.transcode(text, 'utf-8', 'utf-16le', { bom: 'add' }),
      (on) => on.qrcode.toBuffer('hello', { scale: 2 }),
      (on) => on.qrcode.toDataURL([{ data: text, mode: 'byte' }]),
      (on) => on.qrcode.toString('hello', { type: 'svg' }),
    ]) {
      assert.deepEqual(await call(remote), await call(Nexus));
    }
    for (const call of [
      (on) => on.hash('sha0', 'abc'),
      (on) => on.hash('md5', 'abc', { rounds: 2 }),
      (on) => on.transcode(Buffer.of(65, 255), 'utf-8', 'utf-16le', { fatal: true }),
      (on) => on.qrcode.toBuffer('x'.repeat(5000)),
    ]) {
      assert.deepEqual(await failureOf(call(remote)), await failureOf(call(Nexus)));
    }
  });

  test('what cannot cross is named', async () => {
    for (const [call, message] of [
      [() => tasks.echo({ onRow() {} }), /arguments\[0\]\.onRow is a function/],
      [() => tasks.echo(Nexus.atomic(0)), /shared memory/],
      [() => tasks.echo(createSecretKey('key', 'utf8')), /an instance of SecretKeyObject/],
      [() => tasks.giveFunction(), /result\.run is a function/],
      [() => tasks.rows(), /generator/],
    ]) {
      await assert.rejects(call, { code: 'ERR_NEXUS_UNCLONEABLE', message });
    }
    await assert.rejects(remote.qrcode.toBuffer('x', {}, assert.fail), /not a callback/);
    await assert.rejects(remote.qrcode.toBuffer('x', assert.fail), /options must be an object/);
  });

  test('arguments and results have a size limit', async () => {
    const expected = { code: 'ERR_NEXUS_TOO_LARGE', status: 413 };
    await assert.rejects(tasks.echo(Buffer.alloc(MAX_BYTES)), expected);
    await assert.rejects(tasks.allocate(MAX_BYTES), expected);
  });

  test('only the named modules and their exports run', async () => {
    await assert.rejects(remote.offload('fs').readFileSync('x'), /no module "fs".*tasks, esm/);
    await assert.rejects(tasks.missing(), /exports no function "missing"/);
    assert.throws(() => remote.offload(fixture('remote/tasks.js')), /name of a module/);
    assert.equal(await tasks, tasks);
  });

  test('a stored job runs, and one that asks for anything else is refused', async (t) => {
    const queue = new Queue('nexus', { connection: redis });
    t.after(() => queue.close());
    const key = stored.replies.replace('stored', 'nexus');
    const run = async (change) => {
      await queue.add('job', { ...stored.job, ...change }, { removeOnComplete: true });
      await until(() => redis.exists(key));
      const [[, [, reply]]] = await redis.xrangeBuffer(key, '-', '+');
      assert((await redis.pttl(key)) > 0);
      await redis.del(key);
      return readReply(reply)[1];
    };
    assert.deepEqual(await run({}), [1, Buffer.from('two')]);
    for (const [change, message] of [
      [{ v: 2 }, /format version 2/],
      [{ args: '/w==' }, /cannot be read/],
      [{ module: fixture('remote/tasks.js') }, /no module/],
      [{ task: 'constructor' }, /no export/],
      [{ module: undefined, task: 'qrcode.toFile' }, /no built-in task/],
    ]) {
      assert.match((await run(change)).message, message);
    }
    await queue.add('foreign', null, { removeOnFail: true });
    await until(() => worker.output.includes('not added by nexus-parallel/bullmq'));
  });

  test('a timeout stops the task', async () => {
    const board = noticeboard();
    const expected = { code: 'ERR_NEXUS_TIMEOUT' };
    await assert.rejects(tasks.spin.with({ timeout: 300 })(board.file), expected);
    await assert.rejects(remote.hash('md5', '', { iterations: 2 ** 50, timeout: 20 }), expected);
    assert.equal(await tasks.echo(1), 1);
  });

  test('an abort stops a running task, and a waiting one never runs', async () => {
    const [board, reason] = [noticeboard(), new Error('Enough')];
    const [first, second] = [new AbortController(), new AbortController()];
    const running = failureOf(tasks.spin.with({ signal: first.signal })(board.file));
    const waiting = failureOf(tasks.note.with({ signal: second.signal })(board.file, 'ran'));
    await board.shows('started');
    second.abort(reason);
    assert.equal(await waiting, reason);
    await until(async () => (await redis.llen('bull:nexus:wait')) === 0);
    first.abort(reason);
    assert.equal(await running, reason);
    assert.equal(
      await failureOf(tasks.note.with({ signal: first.signal })(board.file, 'ran')),
      reason,
    );
    assert.equal(await tasks.echo(1), 1);
    await board.shows('stopped');
    assert.equal(board.read(), 'started stopped');
  });

  test('a task that ends its thread fails alone', async () => {
    await assert.rejects(tasks.exitThread(), { code: 'ERR_NEXUS_WORKER_EXIT' });
    assert.equal(await tasks.echo(1), 1);
  });

  test('two callers get their own results, by options or by a client', async () => {
    const callers = [{ host: '127.0.0.1', port: setting.redis.port }, redis].map((connection) =>
      setting.connect({ connection }),
    );
    const results = callers.map((each, index) => each.offload('tasks').echo(index));
    await Promise.all(callers.map((each) => each.close()));
    assert.deepEqual(await Promise.all(results), [0, 1]);
    assert.equal(await redis.ping(), 'PONG');
  });

  test('close gives up after its timeout, and refuses new calls', async () => {
    const [board, other] = [noticeboard(), setting.connect()];
    const pending = failureOf(other.offload('tasks').spin(board.file));
    await board.shows('started');
    await other.close({ timeout: 10 });
    assert.equal((await pending).code, 'ERR_NEXUS_CLOSED');
    await board.shows('stopped');
    await assert.rejects(other.hash('md5', ''), { code: 'ERR_NEXUS_CLOSED' });
  });

  test('Nexus.close waits for remote calls, and later ones connect again', async () => {
    const { completed } = Nexus.stats();
    const pending = tasks.square(3);
    await Nexus.close();
    assert.equal(Nexus.stats().completed, completed + 1);
    assert.deepEqual([await pending, await tasks.square(4)], [9, 16]);
  });

  test('a process waits for its calls, and then exits with no close', async () => {
    const script = `import { connect } from 'nexus-parallel/bullmq';
      const { square } = connect().offload('tasks');
      console.log(await square(await square(2)));`;
    const env = { NEXUS_REDIS_URL: setting.redis.url };
    const args = ['--input-type=module', '-e', script];
    assert.equal(await output(process.execPath, args, { env }), '16');
  });

  test('no job or reply stays in Redis', async () => {
    const lasting = /^bull:nexus:(events|id|marker|meta|stalled-check)$/;
    const isLeft = async (key) =>
      key.startsWith('nexus:') ? (await redis.xlen(key)) > 0 : !lasting.test(key);
    await until(
      async () => !(await Promise.all((await redis.keys('*')).map(isLeft))).includes(true),
    );
    for (const key of await redis.keys('nexus:*')) assert((await redis.pttl(key)) > 0);
  });
});
