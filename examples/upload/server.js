'use strict';

// Takes a text file in any encoding, masks the e-mail addresses in it, and answers with gzipped UTF-8:
//   curl --data-binary @people.csv 'http://127.0.0.1:3000/mask?charset=windows-1252' | gunzip

const { pipeline } = require('node:stream');
const express = require('express');
const Nexus = require('nexus-parallel');

const { IO } = Nexus;

/** @param {string} line */
const maskLine = (line) => line.replace(/[\w.+-]{1,64}@(?=[\w-]+\.)/g, '***@');

// It holds nothing between chunks, so every request can share it.
const mask = new IO.TaskFilter((lines) => lines.split('\n').map(maskLine).join('\n'), {
  encoding: 'utf8',
});

const app = express();
app.use(Nexus.middleware());

app.post('/mask', (request, response, next) => {
  const charset = String(request.query.charset ?? 'utf-8');
  const filters = IO.transform(
    new IO.EncodingConversionFilter(charset, 'utf-8', { fatal: true, bom: 'strip' }),
    new IO.LineFilter(),
    mask,
    new IO.GzipFilter(),
  );
  // `pipeline` would cut the connection on a failure. With the response left out of it, Express
  // still answers with the error if nothing has been sent, and cuts the connection otherwise.
  pipeline(request, filters, (error) => error && next(error));
  filters.pipe(response.type('application/gzip'));
  response.on('close', () => filters.destroy());
});

/** @type {express.ErrorRequestHandler} */
const answerInJson = (error, _request, response, next) => {
  if (!(error instanceof Nexus.NexusError) || response.headersSent) return next(error);
  response.status(error.status).type('json').json({ error: error.message, code: error.code });
};
app.use(answerInJson);

const server = app.listen(Number(process.env.PORT || 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`Upload service on http://127.0.0.1:${address.port}/mask`);
});
