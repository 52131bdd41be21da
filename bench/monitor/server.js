'use strict';

// An Express app with a trivial route, watched as the first argument says.

const { AsyncLocalStorage } = require('node:async_hooks');
const express = require('express');
const Nexus = require('../../lib/index.js');
const { serve } = require('../harness/server.js');

const app = express().get('/', (_request, response) => response.json({ status: 'ok' }));

if (process.argv[2] === 'Nexus.monitor') Nexus.monitor();
if (process.argv[2] === 'AsyncLocalStorage') {
  const storage = new AsyncLocalStorage();
  serve((request, response) => storage.run(request, app, request, response));
} else {
  serve(app);
}
