'use strict';

const { compare } = require('../serve/compare.js');
const { reloadsUnderLoad } = require('../serve/reload.js');

const SCRIPT = require.resolve('../serve/close.lua');

module.exports = async () => {
  const { samples, overNginx } = await compare('/trivial', SCRIPT);
  const reloads = await reloadsUnderLoad(SCRIPT);
  const targets = [
    { label: 'Times pm2 behind nginx', value: overNginx, atLeast: 1 },
    { label: 'Reloads in 8 s of that load, with no failed request', value: reloads, atLeast: 3 },
  ];
  return [{ title: 'Requests a second, a new connection for each', samples, targets }];
};
