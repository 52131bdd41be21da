'use strict';

// Piscina at its best: the worker also serialises, tags and parses, and bytes move without a copy.

const etag = require('etag');
const { move, transferableSymbol, valueSymbol } = require('piscina');
const { buildReport, summarise } = require('./work.js');

exports.send = () => {
  const body = Buffer.from(JSON.stringify(buildReport()));
  const value = { body, tag: etag(body, { weak: true }) };
  return move({ [transferableSymbol]: [body.buffer], [valueSymbol]: value });
};

exports.receive = (bytes) =>
  summarise(JSON.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()));

exports.trivial = () => ({ status: 'ok' });
