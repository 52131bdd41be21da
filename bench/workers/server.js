'use strict';

// An Express app with a trivial route, whose pool (the first argument) can be told to saturate.

const express = require('express');
const { serve } = require('../harness/server.js');
const { THREADS, startRivals } = require('./rivals.js');

/** About 10 ms a task. */
const ROUNDS = 4_000_000;

/** @param {string} name */
async function startPool(name) {
  if (name === 'nexus-parallel')
    return require('../../lib/index.js').offload(require.resolve('./jobs.js')).burn;
  if (name === 'Piscina at nice 19') {
    const pool = require('./rivals.js').tunedPiscina(require.resolve('./jobs.js'), {
      niceIncrement: 19,
    });
    return (rounds) => pool.run(rounds, { name: 'burn' });
  }
  const run = (await startRivals([2], [name]))[name];
  return (rounds) => run('burn', rounds);
}

startPool(process.argv[2]).then((burn) => {
  let isOn = false;
  let lanes = [];
  const lane = async () => {
    while (isOn) await burn(ROUNDS);
  };
  const app = express();
  app.get('/', (_request, response) => response.json({ status: 'ok' }));
  app.post('/start', (_request, response) => {
    isOn = true;
    lanes = Array.from({ length: THREADS * 4 }, lane);
    response.end();
  });
  app.post('/stop', async (_request, response) => {
    isOn = false;
    await Promise.all(lanes);
    response.end();
  });
  serve(app);
});
