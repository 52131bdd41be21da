'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { gzipSync } = require('node:zlib');
const { download } = require('../../lib/cli/loader/download.js');
const { objectionTo } = require('../../lib/cli/loader/policy.js');
const { host, redirect } = require('./support.js');

const LIMITS = { bytes: 1000, redirects: 2, milliseconds: 60_000 };

test('plain http is for loopback only', () => {
  const objection = (url, from) => objectionTo(new URL(url), from && new URL(from));
  for (const name of ['localhost', 'LOCALHOST:80', '127.0.0.1', '127.9.8.7', '127.1', '[0::1]'])
    assert.equal(objection(`http://${name}/a.js`), undefined, name);
  for (const name of [
    'example.com',
    '192.0.2.1',
    '0.0.0.0',
    '[2001:db8::1]',
    '127.0.0.1.example.com',
    'localhost.example.com',
    'example.com#@localhost',
  ]) {
    assert.match(objection(`http://${name}/a.js`), /only from localhost/, name);
    assert.match(objection(`http://${name}/a.js`, 'http://localhost/'), /only from localhost/);
    assert.equal(objection(`https://${name}/a.js`, 'http://localhost/'), undefined);
  }
  assert.match(objection('http://localhost/', 'https://example.com/'), /must not redirect/);
  assert.match(objection('file:///a.js', 'https://example.com/'), /only https: and http:/);
  assert.match(objection('https://token@example.com/'), /user name or password/);
});

test('a download may reach each limit', async (t) => {
  const text = 'x'.repeat(LIMITS.bytes);
  const { origin } = await host(t, {
    '/1': redirect('/2'),
    '/2': redirect('/3#part'),
    '/3': (response) =>
      response
        .writeHead(200, { 'content-encoding': 'gzip', 'content-type': 'text/html' })
        .end(gzipSync(text)),
  });
  const expected = { url: `${origin}/3`, bytes: Buffer.from(text) };
  assert.deepEqual(await download(`${origin}/1`, LIMITS), expected);
});

test('a bad answer gives an error that names the cause', async (t) => {
  const tooMuch = 'x'.repeat(LIMITS.bytes + 1);
  const answer = (headers, body) => (response) => response.writeHead(200, headers).end(body);
  const { origin } = await host(t, {
    '/loop': redirect('/loop'),
    '/data': redirect('data:text/javascript,1'),
    '/secret': (response) => redirect(`${origin.replace('//', '//me:hidden@')}/a`)(response),
    '/nowhere': redirect('http://['),
    '/page': answer({ 'content-type': 'text/html; charset=utf-8' }, '\n<!doctype html>'),
    '/endless': (response) => response.write(tooMuch),
    '/packed': answer({ 'content-encoding': 'gzip' }, gzipSync(tooMuch)),
    '/cut': (response) =>
      response.writeHead(200, { 'content-length': 9 }).write('1', () => response.destroy()),
    '/silent': () => {},
    '/stalled': (response) => response.write('1'),
  });
  for (const [name, message, code = 'ERR_NEXUS_IMPORT'] of [
    ['/gone', /\/gone: the server answered 404 Not Found$/],
    ['/loop', /redirects more than 2 times/],
    ['/data', /only https: and http:.*\/data led there/],
    ['/secret', /^(?!.*hidden).*user name or password/],
    ['/nowhere', /Invalid URL/],
    ['/page', /a web page/],
    ['/endless', /over 1000 bytes/, 'ERR_NEXUS_TOO_LARGE'],
    ['/packed', /over 1000 bytes/, 'ERR_NEXUS_TOO_LARGE'],
    ['/cut', /\/cut: \w/],
  ]) {
    await assert.rejects(download(origin + name, LIMITS), { code, message }, name);
  }
  for (const name of ['/silent', '/stalled'])
    await assert.rejects(download(origin + name, { ...LIMITS, milliseconds: 100 }), /over 100 ms/);
});
