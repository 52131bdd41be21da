'use strict';

// One Express app, with the way of drawing codes that the first argument names.

const express = require('express');
const { serve } = require('../harness/server.js');
const { tunedPiscina } = require('../workers/rivals.js');
const { link } = require('./links.js');
const { loadAddon } = require('../harness/addon.js');

/** @type {Record<string, () => Promise<(text: string) => string | Promise<string>>>} */
const DRAWERS = {
  async constant() {
    const result = await require('../../lib/index.js').qrcode.toDataURL(link(0));
    return () => result;
  },
  nexus: async () => require('../../lib/index.js').qrcode.toDataURL,
  qrcode: async () => require('qrcode').toDataURL,
  async piscina() {
    const pool = tunedPiscina(require.resolve('./piscina-worker.js'));
    return (text) => pool.run(text);
  },
  neon: async () => loadAddon('neon-baseline').toDataURL,
};

DRAWERS[process.argv[2]]().then((toDataURL) => {
  const app = express();
  app.get('/health', (_request, response) => response.json({ status: 'ok' }));
  app.get('/', async (request, response) => {
    response.json({ result: await toDataURL(request.query.text) });
  });
  serve(app);
});
