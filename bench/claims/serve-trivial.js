'use strict';

const { compare } = require('../serve/compare.js');

module.exports = async () => {
  const { samples, overOne, overRivals } = await compare('/trivial');
  const targets = [
    // The gain that has been published for pm2 behind nginx.
    { label: 'Percent gained over one process', value: 100 * (overOne - 1), atLeast: 9.65 },
    { label: 'Times the better of node:cluster and pm2', value: overRivals, atLeast: 0.95 },
  ];
  return [{ title: 'Requests a second, trivial route', samples, targets }];
};
