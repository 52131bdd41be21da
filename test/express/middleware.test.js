'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('nexus-parallel');
const { EXPRESS, listen } = require('../support/http.js');
const { FOREVER, echo, spin, until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');

resetAfterEach({ threads: 1 });

/** Makes a request, and hangs up once `hasArrived()`. */
async function hangUp(url, hasArrived, init) {
  const client = new AbortController();
  const aborted = assert.rejects(fetch(url, { ...init, signal: client.signal }));
  await until(hasArrived);
  client.abort();
  await aborted;
}

for (const [name, express] of Object.entries(EXPRESS)) {
  describe(name, () => {
    test('a long queue is answered with 503 before the handler runs', async (t) => {
      let handled = 0;
      const app = express().use(Nexus.middleware({ maxWait: 2000 }));
      const url = await listen(
        t,
        app.get('/', (_request, response) => response.json(++handled)),
      );
      for (let n = 0; n < 10; n++) await spin(10);

      const load = new AbortController();
      const queued = Promise.allSettled(
        Array.from({ length: 5000 }, () => spin(10, { signal: load.signal })),
      );
      const { refused } = Nexus.stats();
      const response = await fetch(url);
      assert.equal(response.status, 503);
      assert.match(response.headers.get('retry-after'), /^\d+$/);
      assert(response.headers.get('retry-after') > 2);
      assert.equal((await response.json()).code, 'ERR_NEXUS_OVERLOADED');
      assert.deepEqual([handled, Nexus.stats().refused], [0, refused + 1]);

      load.abort();
      await queued;
      assert.equal(await (await fetch(url)).json(), 1);
    });

    test('a queue stuck behind a slow task sheds too, and a busy thread alone does not', async (t) => {
      const app = express().use(Nexus.middleware({ maxWait: 50 }));
      const url = await listen(
        t,
        app.get('/', (_request, response) => response.end()),
      );
      spin(FOREVER).catch(() => {});
      await until(() => Nexus.stats().running === 1);
      await sleep(60);
      assert.equal((await fetch(url)).status, 200);
      echo(1).catch(() => {});
      await sleep(60);
      assert.equal((await fetch(url)).status, 503);
    });

    test('the signal stays quiet for a request that is read and answered', async (t) => {
      let closed;
      const app = express().use(Nexus.middleware({ cancelOnDisconnect: true }), express.json());
      app.post('/', async (request, response) => {
        closed = once(response, 'close').then(() => response.locals.signal.aborted);
        await sleep(20);
        response.json(await echo(request.body.text));
      });
      const init = {
        method: 'POST',
        body: '{"text":"a"}',
        headers: { 'content-type': 'application/json' },
      };
      assert.equal(await (await fetch(await listen(t, app), init)).json(), 'a');
      assert.equal(await closed, false);
    });

    test('by default a disconnect fires the signal and cancels nothing', async (t) => {
      let result;
      const app = express().use(Nexus.middleware());
      app.get('/', (_request, response) => {
        result = once(response.locals.signal, 'abort').then(() => echo('finished'));
      });
      await hangUp(await listen(t, app), () => result !== undefined);
      assert.equal(await result, 'finished');
    });

    test('a client that left before the middleware ran has its signal aborted', async (t) => {
      let arrived = false;
      let signal;
      const app = express().use((_request, response, next) => {
        arrived = response.on('close', () => next());
      });
      app.use(Nexus.middleware(), (_request, response) => ({ signal } = response.locals));
      await hangUp(await listen(t, app), () => arrived);
      await until(() => signal);
      assert(signal.aborted);
    });

    test('cancelOnDisconnect aborts the tasks of that request, save those with signal: null', async (t) => {
      let outcomes;
      const app = express().use(
        Nexus.middleware({ cancelOnDisconnect: true, maxWait: Infinity }),
        express.json(),
      );
      app.post('/', async () => {
        await sleep(1);
        outcomes = Promise.allSettled([
          spin(FOREVER),
          Nexus.qrcode.toDataURL('a', { signal: new AbortController().signal }),
          echo('kept', { signal: null }),
        ]);
      });
      app.get('/', async (_request, response) => response.json(await echo('other')));
      const url = await listen(t, app);
      let other;
      const init = { method: 'POST', body: '{}', headers: { 'content-type': 'application/json' } };
      await hangUp(
        url,
        () => {
          if (outcomes) other ??= fetch(url);
          return Nexus.stats().queued === 3;
        },
        init,
      );
      const seen = (await outcomes).map(({ value, reason }) => value ?? reason.name);
      assert.deepEqual(seen, ['AbortError', 'AbortError', 'kept']);
      assert.equal(await (await other).json(), 'other');
    });
  });
}

test('bad options are refused at start-up', () => {
  for (const options of [{ maxWait: '1s' }, { cancelOnDisconnect: 'yes' }, { maxwait: 1 }]) {
    assert.throws(() => Nexus.middleware(options), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  }
});
