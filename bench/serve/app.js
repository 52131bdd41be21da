'use strict';

// The app that every contender serves.

const express = require('express');
const { burn } = require('./burn.js');

const rounds = Number(process.env.BURN_ROUNDS);
const app = express();
app.get('/trivial', (_request, response) => response.send('hello'));
app.get('/burn', (_request, response) => response.send(String(burn(rounds))));

module.exports = app;
