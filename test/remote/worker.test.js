'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { describe, test } = require('node:test');
const { inspect } = require('node:util');
const { main } = require('../../lib/cli/worker.js');
const { connect } = require('../../lib/remote/index.js');
const { execute, fixture } = require('../support/child.js');
const { needsSignals } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { skip, startWorker } = require('../support/redis.js');
const { scratchFolder } = require('../support/scratch.js');
const { MODULE, noticeboard, settingFor } = require('./setting.js');

delete process.env.NEXUS_REDIS_URL;

const SECRET = 'hunter2';
const runWorker = (args) => execute(process.execPath, [fixture('remote/worker.js'), ...args]);

/** Checks an error, and that nothing in it shows the password. */
function discreet(code, message) {
  return (error) => {
    assert.equal(error.code, code);
    assert.match(error.message, message);
    assert.doesNotMatch(inspect(error, { depth: null, showHidden: true }), new RegExp(SECRET));
    return true;
  };
}

test('the command refuses bad arguments', async () => {
  for (const [args, message] of [
    [[], /--redis or in NEXUS_REDIS_URL/],
    [[`redis://:${SECRET}@host`], /only options/],
    [['--redis', `http://:${SECRET}@host`], /--redis must be a URL/],
    [['--queue', 'a:b'], /no colon/],
    [['--module', 'file.js'], /NAME=FILE/],
    [['--module', 'a/b=file.js'], /name of a module/],
    [['--module', 'a=missing.js'], /no module at .*missing\.js/],
    [[...MODULE, ...MODULE], /twice/],
    [['--concurrency', '0'], /--concurrency must be an integer from 1/],
    [['--lease', '1s'], /--lease must be an integer/],
  ]) {
    await assert.rejects(main(args), discreet('ERR_NEXUS_INVALID_ARGUMENT', message));
  }
  await assert.rejects(
    main([`--url=redis://:${SECRET}@host`]),
    discreet('ERR_PARSE_ARGS_UNKNOWN_OPTION', /--url/),
  );
});

test('connect refuses bad options', () => {
  for (const [options, message] of [
    [undefined, /connection or in NEXUS_REDIS_URL/],
    [`redis://:${SECRET}@host`, /takes an object/],
    [{ url: `redis://:${SECRET}@host` }, /no option "url"/],
    [{ connection: `:${SECRET}@host` }, /must be a URL/],
    [{ connection: `redis://:${SECRET}/x@host` }, /percent-encoded/],
    [{ connection: `redis://${SECRET}#@host` }, /percent-encoded/],
    [{ connection: `redis://:${SECRET}%@host` }, /percent-encoded/],
    [{ connection: 7 }, /ioredis options/],
    [{ connection: { password: SECRET, keyPrefix: 'a' } }, /keyPrefix/],
    [{ queue: '' }, /queue must be a name/],
    [{ unreachableAfter: 0 }, /unreachableAfter/],
  ]) {
    assert.throws(() => connect(options), discreet('ERR_NEXUS_INVALID_ARGUMENT', message));
  }
});

describe('a worker', { skip, timeout: 120_000 }, () => {
  test('logs in by NEXUS_REDIS_URL, and no password is ever shown', async (t) => {
    const setting = await settingFor(t, { requirepass: `${SECRET}/@#` });
    const { url, port } = setting.redis;
    const worker = await startWorker(MODULE, { env: { NEXUS_REDIS_URL: `${url}/3` } });
    t.after(() => worker.stop());
    const remote = setting.connect({ connection: `${url}/3` });
    assert.equal(await remote.offload('tasks').square(3), 9);
    assert.doesNotMatch(inspect(remote, { depth: null, showHidden: true }), new RegExp(SECRET));

    const wrong = `redis://:${SECRET}@127.0.0.1:${port}`;
    for (const [connection, message] of [
      [wrong, /refused the connection: WRONGPASS/],
      [`redis://127.0.0.1:${port}`, /refused the connection: NOAUTH/],
      [`${url}/99`, /refused the connection: ERR DB index/],
    ]) {
      const call = setting.connect({ connection }).hash('md5', '');
      await assert.rejects(call, discreet('ERR_NEXUS_UNAVAILABLE', message));
    }
    assert.deepEqual(await setting.inspect().keys('*'), []);

    const { code, stdout, stderr } = await runWorker(['--redis', wrong]);
    assert.equal(code, 1);
    assert.match(stderr, /WRONGPASS/);
    await setting.redis.stop();
    await until(() => worker.output.includes('gave an error'));
    assert.doesNotMatch(stdout + stderr + worker.output, new RegExp(SECRET));
  });

  test('does not start if a module does not load', async (t) => {
    const { redis } = await settingFor(t);
    const file = path.join(scratchFolder({ 'bad.js': 'throw new Error("No config")' }), 'bad.js');
    const { code, stderr } = await runWorker(['--redis', redis.url, '--module', `bad=${file}`]);
    assert.equal(code, 1);
    assert.match(stderr, /No config.*bad\.js/s);
  });

  test('finishes its jobs on SIGTERM', needsSignals, async (t) => {
    const setting = await settingFor(t);
    const [board, worker] = [noticeboard(), await setting.worker()];
    const pending = setting.connect().offload('tasks').gated(board.file);
    await board.shows('started');
    worker.signal('SIGTERM');
    await until(() => worker.output.includes('Stopping'));
    board.write('go');
    assert.equal(typeof (await pending), 'number');
    assert.deepEqual(await worker.ended, { code: 0, signal: null });
  });

  test('stops without waiting for a Redis that is down', needsSignals, async (t) => {
    const setting = await settingFor(t);
    const worker = await setting.worker('--grace', '10000');
    await setting.redis.stop();
    await until(() => worker.output.includes('ECONNREFUSED'));
    assert.deepEqual(await worker.stop('SIGTERM'), { code: 0, signal: null });
  });

  test('leaves a job to another worker when the grace is over', needsSignals, async (t) => {
    const setting = await settingFor(t);
    const [board, worker] = [
      noticeboard(),
      await setting.worker('--grace', '50', '--lease', '300'),
    ];
    const pending = setting.connect().offload('tasks').gated(board.file);
    await board.shows('started');
    assert.deepEqual(await worker.stop('SIGINT'), { code: 1, signal: null });
    board.write('go ');
    await setting.worker('--lease', '300');
    await pending;
    assert.equal(board.read(), 'started go started ');
  });
});
