'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { certificate, host, project, redirect } = require('./support.js');

const printing = (url) => `import value from '${url}'; console.log(value);`;

test('https imports work: static, dynamic, redirected and relative', async (t) => {
  const tls = await certificate();
  const { origin, requests } = await host(
    t,
    {
      '/latest': redirect('v2/index.js'),
      '/v2/index.js': `\ufeffimport a from './a.js';
        import b from 'b.js?x=1';
        import c from '/c.js';
        import { sep } from 'path';
        import 'node:os';
        import imported from 'nexus-parallel';
        export default [a, b, c, sep, imported === Nexus, import.meta.url].join(' ');
        export const later = () => import('../data.json', { with: { type: 'json' } });`,
      '/v2/a.js': "import './index.js'; export default 'á'",
      '/v2/b.js?x=1': "export default 'b'",
      '/c.js': "export default 'c'",
      '/data.json': '{ "n": 1 }',
    },
    tls,
  );
  const files = {
    'main.js': `process.removeAllListeners('warning');
      import * as first from '${origin}/latest';
      console.log(first.default);
      console.log(first === (await import('${origin}/v2/index.js')), (await first.later()).default);
      console.log((await import('${origin}/c.js#fragment')).default);`,
  };
  const { lines, lock } = project(files, { NODE_EXTRA_CA_CERTS: tls.file });
  const expected = [`á b c ${path.sep} true ${origin}/v2/index.js`, 'true { n: 1 }', 'c'];
  assert.deepEqual(await lines('main.js'), expected);
  assert.deepEqual(lock().redirects, { [`${origin}/latest`]: `${origin}/v2/index.js` });
  assert.equal(Object.keys(lock().modules).length, 5);
  assert.equal(requests.splice(0).length, 6);

  assert.deepEqual(await lines('--frozen', 'main.js'), expected);
  assert.deepEqual(requests, []);

  const untrusting = await project(files).run('main.js');
  assert.equal(untrusting.code, 1);
  assert.match(untrusting.stderr, /^nexus: Cannot import https:.*self.signed certificate/);
});

test('changed content is refused and never run, until its hash is put in', async (t) => {
  const routes = { '/a.js': 'export default 1', '/alias': redirect('/a.js') };
  const { origin } = await host(t, routes);
  const { at, run, lines, lock, dropCache } = project({
    'main.js': printing(`${origin}/a.js`),
    'alias.js': printing(`${origin}/alias`),
  });
  await lines('main.js');
  const before = lock();
  routes['/a.js'] = "console.log('ran'); export default 2";
  assert.deepEqual(await lines('main.js'), ['1']);

  dropCache();
  let sent;
  for (const file of ['main.js', 'alias.js']) {
    const { code, stdout, stderr } = await run(file);
    assert.deepEqual([code, stdout, lock()], [1, '', before]);
    [, sent] = /a\.js: its content has changed.*the server sent (\S+=)/.exec(stderr);
  }
  const modules = { [`${origin}/a.js`]: sent };
  fs.writeFileSync(at('nexus-lock.json'), JSON.stringify({ version: 1, modules }));
  assert.deepEqual(await lines('main.js'), ['ran', '2']);
});

test('a redirect stays pinned until its module leaves the lock file', async (t) => {
  const routes = { '/latest': redirect('/1'), '/1': 'export default 1', '/2': 'export default 2' };
  const { origin } = await host(t, routes);
  const { at, lines, lock, dropCache } = project({ 'main.js': printing(`${origin}/latest`) });
  await lines('main.js');
  routes['/latest'] = redirect('/2');
  dropCache();
  assert.deepEqual(await lines('main.js'), ['1']);
  fs.writeFileSync(at('nexus-lock.json'), JSON.stringify({ ...lock(), modules: {} }));
  assert.deepEqual(await lines('main.js'), ['2']);
});

test('a damaged cache is mended, and an unusable one is done without', async (t) => {
  const { origin, requests } = await host(t, { '/a.js': 'export default 1' });
  const { at, lines, dropCache } = project({ 'main.js': printing(`${origin}/a.js`) });
  await lines('main.js');
  const file = path.join(at('cache/sha256'), fs.readdirSync(at('cache/sha256'))[0]);
  fs.writeFileSync(file, 'export default 666');
  assert.deepEqual(await lines('main.js'), ['1']);
  assert.equal(fs.readFileSync(file, 'utf8'), 'export default 1');

  dropCache();
  fs.writeFileSync(at('cache'), 'not a folder');
  assert.deepEqual(await lines('main.js'), ['1']);
  assert.equal(requests.length, 3);
});

test('a failed import can be caught and tried again, and pins nothing', async (t) => {
  let count = 0;
  const { origin } = await host(t, {
    '/flaky.js': (response) => response.writeHead(count++ ? 200 : 503).end('export default 1'),
  });
  const { lines, lock } = project({
    'main.js': `for (const url of ['${origin}/flaky.js', '${origin}/flaky.js', '${origin}/gone.js'])
      console.log(await import(url).then((module) => module.default, (error) => error.code));`,
  });
  assert.deepEqual(await lines('main.js'), ['ERR_NEXUS_IMPORT', '1', 'ERR_NEXUS_IMPORT']);
  assert.deepEqual(Object.keys(lock().modules), [`${origin}/flaky.js`]);
});

test('programs that share a --lock at once lose no entry', async (t) => {
  const names = Array.from({ length: 30 }, (_, index) => `/${index}.js`);
  const { origin } = await host(t, Object.fromEntries(names.map((name) => [name, `// ${name}`])));
  const { at, lines, lock } = project({
    'main.js': `for (const name of process.argv.slice(2)) await import('${origin}' + name);`,
  });
  const shares = [names.slice(0, 15), names.slice(10, 25), names.slice(20)];
  await Promise.all(shares.map((share) => lines('--lock=pins.json', 'main.js', ...share)));
  assert.deepEqual(Object.keys(lock('pins.json').modules), names.map((n) => origin + n).sort());
  assert.deepEqual(fs.readdirSync(at('.')).sort(), ['cache', 'main.js', 'pins.json']);
});
