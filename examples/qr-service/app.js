'use strict';

const express = require('express');
const Nexus = require('nexus-parallel');
const QRCode = require('nexus-parallel/qrcode');

const app = express();

// These come before the middleware, so that they answer even while the service sheds load.
app.get('/health', (_request, response) => response.json({ status: 'ok' }));
app.get('/metrics', Nexus.metrics());

app.use(Nexus.middleware({ maxWait: 1000 }));

app.get('/', async (request, response) => {
  const { text } = request.query;
  if (text === undefined) return response.sendFile('page.html', { root: __dirname });
  // A repeated parameter arrives as an array, which `toDataURL` would take for segments.
  if (typeof text !== 'string') return response.status(400).json({ error: 'Give one text' });
  response.json({ result: await QRCode.toDataURL(text) });
});

/** @type {express.ErrorRequestHandler} */
const answerInJson = (error, _request, response, next) => {
  if (!(error instanceof Nexus.NexusError)) return next(error);
  response.status(error.status).json({ error: error.message, code: error.code });
};
app.use(answerInJson);

module.exports = app;
