import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import * as path from 'node:path';
import { test } from 'node:test';
import { Marked, marked } from 'marked';
import Nexus, { current, run } from 'nexus-parallel';
import qrcode from 'qrcode';
import * as shapes from '../fixtures/modules/shapes.mjs';
import perimeter, { requests, whereLoaded } from '../fixtures/modules/shapes.mjs';

const { sep } = await import('node:path');
const { area } = shapes;
const limit = 3;

test('every form of import is loaded again', async () => {
  const fn = async () => [
    marked.parse('*a*'),
    new Marked().parse('# b'),
    createHash('md5').update('a').digest('hex'),
    path.join('a', sep),
    qrcode.create('a').version,
    [area(limit), shapes.area(2), perimeter(1)],
    import.meta.url,
    (await import('../fixtures/modules/shapes.mjs')).area(5),
    [current.signal.aborted, Nexus.version],
  ];
  assert.deepEqual(await run(fn), await fn());
  const [fromData, fromFunction] = await run(() => [shapes.loadedOn.threadId, whereLoaded()]);
  assert(fromData > 0 && fromData === fromFunction);
});

test('so is a function that was imported elsewhere', async () => {
  const { whereLoaded: late } = await import('../fixtures/modules/shapes.mjs');
  assert((await run(() => late())) > 0);
  assert.equal(await run(marked, '*a*'), marked('*a*'));
});

test('an offloaded ES module reads the store of the storage that it exports', async () => {
  Nexus.configure({ context: [requests] });
  const offloaded = Nexus.offload(new URL('../fixtures/modules/shapes.mjs', import.meta.url));
  assert.equal(await requests.run({ id: 7 }, offloaded.requestId), 7);
});

test('import.meta.resolve is refused with the remedy', async () => {
  await assert.rejects(
    run(() => import.meta.resolve('marked')),
    { code: 'ERR_NEXUS_CAPTURE', message: /Call it outside the task/ },
  );
  assert.equal((await run(() => import.meta)).url, import.meta.url);
});
