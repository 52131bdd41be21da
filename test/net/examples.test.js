'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const dgram = require('node:dgram');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, output } = require('../support/child.js');
const { HOST, dial, get } = require('../support/net.js');
const { isWine } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');

/** Runs an example with the `nexus` command, and gives its port. */
async function start(t, name, ...args) {
  const command = ['lib/cli/main.js', `examples/${name}/main.mjs`, ...args, '0'];
  const child = spawn(process.execPath, command, {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  t.after(() => child.kill());
  return Number(String(await once(child.stdout, 'data')).match(/port (\d+)/)[1]);
}

test('the greeter greets', async (t) => {
  const client = dial(t, await start(t, 'tcp-greeter'), 'Ada\r\nGr', 'ace');
  client.socket.end();
  assert.equal(await client.closed, 'Who is there?\nHello, Ada!\nHello, Grace!\n');
});

test('the echo echoes', async (t) => {
  const socket = dgram.createSocket('udp4');
  t.after(() => socket.close());
  socket.send('ping', await start(t, 'udp-echo'), HOST);
  assert.equal(String((await once(socket, 'message'))[0]), 'ping');
});

test('the file server serves its root and nothing else', async (t) => {
  const folder = scratchFolder({
    secret: 'no',
    'site-private/secret': 'no',
    'site/.env': 'no',
    'site/index.html': '<p>',
    'site/a b/é.CSS': 'p {}',
  });
  if (!isWine) fs.symlinkSync(path.join(folder, 'secret'), path.join(folder, 'site/link'));
  const url = `http://${HOST}:${await start(t, 'static-files', path.join(folder, 'site'))}`;
  const show = async (target, method) => {
    const { statusCode, headers, body } = await get(url, { path: target, method });
    return `${statusCode} ${headers['content-type']} ${body}`;
  };
  assert.equal(await show('/?a'), '200 text/html; charset=utf-8 <p>');
  assert.equal(await show('/a%20b/%C3%A9.CSS'), '200 text/css; charset=utf-8 p {}');
  assert.equal(await show('/', 'HEAD'), '200 text/html; charset=utf-8 ');
  assert.match(await show('/', 'DELETE'), /^405/);
  const outside = [
    '/../secret',
    '/%2e%2e%2fsecret',
    '/../site-private/secret',
    '/..%5csecret',
    '/a%20b%5c..%5c.env',
    '/link',
    `/${encodeURI(folder)}/secret`,
  ];
  for (const target of [...outside, '/.env', '/a%20b', '/%', '/%00', '/missing']) {
    assert.match(await show(target), /^404/, target);
  }
  // Wine has no curl.
  if (isWine) return;
  assert.equal(await output('curl', ['--silent', '--noproxy', '*', url, url]), '<p><p>');
});
