'use strict';

// Tasks in a program that the command runs: workers have to load what the main thread loaded.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { host, project, redirect } = require('./support.js');

for (const manifest of [undefined, '{}', '{ "type": "commonjs" }', '{ "type": "module" }']) {
  test(`tasks use the program’s files, with a package.json of ${manifest}`, async () => {
    const { lines } = project({
      ...(manifest && { 'package.json': manifest }),
      'lib/index.js': `import { two } from 'numbers';
        const emitter = new Nexus.EventEmitter();
        let calls = 0;
        export const double = (n) => { calls++; return emitter && n * two; };`,
      'lib/numbers.js': 'export const two = 2;',
      'direct.js': `import { two } from 'lib/numbers';
        let calls = 0;
        export function square(n) { calls++; return n ** two; }`,
      'effect.js': "console.log('once'); globalThis.triple = (n) => n * 3;",
      'offloaded.js': "export { double } from './lib';",
      'main.js': `import { double } from './lib';
        import * as numbers from 'lib/numbers';
        import { square } from './direct';
        import './effect';
        export const unused = 0;
        console.log(await Nexus.task((n) => double(n) + numbers.two)(20));
        console.log(await Nexus.task(square)(5));
        console.log(await Nexus.all([() => double(1), () => triple(1)]));
        console.log(await Nexus.run(async () => (await import('./lib/numbers')).two));
        console.log(await Nexus.offload(new URL('offloaded.js', import.meta.url)).double(4));
        console.log(await Nexus.run(() => {
          console.inspect({ isSame: Nexus.script === import.meta.filename });
          return Nexus.Scheduler.threadId !== '0';
        }));`,
    });
    assert.deepEqual(await lines('--concurrency=2', 'main.js'), [
      'once',
      '42',
      '25',
      '[ 2, 3 ]',
      '2',
      '8',
      '{ isSame: true }',
      'true',
    ]);
  });
}

test('a worker does not run the entry again, however it is named', async () => {
  const { lines } = project({
    'helper.js': "import { base } from './main'; export const add = (n) => base + n;",
    'main.js': `import { add } from './helper';
      export const base = 1;
      console.log('started');
      console.log(await Nexus.run(() => add(1)).catch((error) => error.code));`,
  });
  assert.deepEqual(await lines('main.js'), ['started', 'ERR_NEXUS_CAPTURE']);
});

test('tasks use imported URLs, which are downloaded once', async (t) => {
  const { origin, requests } = await host(t, {
    '/math': redirect('/v1/math.js'),
    '/v1/math.js': `import { next } from './counter.js';
      export const double = (n) => next() && n * 2;
      export const where = async () => [import.meta.url, (await import('./late.js')).default].join();
      export const own = () => Nexus.run(() => next() > 0);`,
    '/v1/counter.js': 'let count = 0; export const next = () => ++count;',
    '/v1/late.js': "export default 'late'",
  });
  const { lines, lock } = project({
    'main.js': `import { double, own, where } from '${origin}/math';
      console.log(await Nexus.all([() => double(1), () => double(2)]));
      console.log(await Nexus.task(double)(3), await own());
      console.log(await Nexus.task(where)());`,
  });
  const expected = ['[ 2, 4 ]', '6 true', `${origin}/v1/math.js,late`];
  assert.deepEqual(await lines('--concurrency=2', 'main.js'), expected);
  assert.deepEqual(requests, ['/math', '/v1/math.js', '/v1/counter.js', '/v1/late.js']);
  assert.equal(Object.keys(lock().modules).length, 3);
});

test('a worker’s import is held to the lock file too', async (t) => {
  const { origin, requests } = await host(t, { '/a.js': '' });
  const { lines } = project({
    'main.js': `console.log(await Nexus.run(() => import('${origin}/a.js')).catch((e) => e.code));`,
  });
  assert.deepEqual(await lines('--frozen', 'main.js'), ['ERR_NEXUS_INTEGRITY']);
  assert.deepEqual(requests, []);
});
