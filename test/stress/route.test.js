'use strict';

// Moved routes under very large bodies, and among clients that leave and workers that die.

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const http = require('node:http');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const Nexus = require('nexus-parallel');
const { request, serve, until } = require('../route/support.js');
const { dice, effort } = require('./support.js');

const MIB = 2 ** 20;

test('a very large body passes both ways in bounded memory', async (t) => {
  const mebibytes = effort(64, 1024);
  const echo = Nexus.route((req, res) => pipeline(req, res));
  await Nexus.warm(echo);
  const url = await serve(t, express, (app) => app.post('/', echo));
  const [sent, received] = [createHash('md5'), createHash('md5')];
  function* body() {
    for (let count = 0; count < mebibytes; count++) {
      const chunk = Buffer.alloc(MIB, `${count},`);
      sent.update(chunk);
      yield chunk;
    }
  }
  const before = process.memoryUsage.rss();
  let peak = before;
  const upload = http.request(url, { method: 'POST', agent: false });
  const uploaded = pipeline(Readable.from(body(), { objectMode: false }), upload);
  for await (const chunk of (await once(upload, 'response'))[0]) {
    received.update(chunk);
    peak = Math.max(peak, process.memoryUsage.rss());
  }
  await uploaded;
  assert.equal(received.digest('hex'), sent.digest('hex'));
  // This is the client's garbage too, and each thread lets tens of megabytes gather.
  t.diagnostic(`Memory grew by ${Math.round((peak - before) / MIB)} MiB`);
  assert(peak - before < 400 * MIB);
});

test('every request gets its own bytes, a coded error or a cut, whatever happens', async (t) => {
  const pool = Nexus.pool({ threads: 2, killAfter: 20, recycleAfter: 150, maxQueue: 10 });
  const url = await serve(t, express, (app) => {
    const handle = async (req, res, next) => {
      const { act, pause } = req.query;
      await sleep(Number(pause));
      if (act === 'pass') return next();
      if (act === 'stream') return pipeline(req, res);
      if (act === 'exit') process.exit(1);
      if (act === 'hang') return once(res, 'close');
      res.send(Buffer.concat(await req.toArray()));
    };
    app.post('/', pool.route(handle, { timeout: 300, concurrency: 12 }), (req, res) =>
      req.pipe(res),
    );
  });
  const roll = dice();
  let whole = 0;
  const client = async (number) => {
    for (let count = 0; count < effort(8, 500); count++) {
      const trouble = roll(100);
      const act = ['exit', 'hang'][trouble] ?? ['pass', 'stream', 'buffer'][roll(3)];
      const body = Buffer.alloc([1, 1000, 300_000][roll(3)], `${number}.${count},`);
      const signal = trouble > 85 ? AbortSignal.timeout(roll(10)) : undefined;
      const answer = await request(`${url}/?act=${act}&pause=${roll(5)}`, { body, signal });
      if (answer.isCut) continue;
      if (answer.status !== 200) assert.match(answer.text, /_(TIMEOUT|OVERLOADED|WORKER_EXIT)"/);
      else assert(answer.bytes.equals(body), `${act} gave other bytes`);
      whole += Number(answer.status === 200);
    }
  };
  await Promise.all(Array.from({ length: 16 }, (_, number) => client(number)));
  t.diagnostic(`${whole} whole answers`);
  assert(whole > 0);
  await until(() => pool.stats().running + pool.stats().queued === 0);
  await pool.close();
});
