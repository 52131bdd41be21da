'use strict';

// The contenders and the load of serve.js, on a route that only answers "hello". The ratio to
// node:cluster and pm2 is noisy: runs gave from 0.83 to 1.07.

const { compare } = require('../serve/compare.js');

module.exports = async () => {
  const { samples, overOne, overRivals } = await compare('/trivial');
  const targets = [
    // The gain that has been published for pm2 behind nginx.
    {
      label: 'Percent gained over one process',
      ...overOne,
      value: 100 * (overOne.value - 1),
      atLeast: 9.65,
    },
    { label: 'Times the better of node:cluster and pm2', ...overRivals, atLeast: 0.95 },
  ];
  return [{ title: 'Requests a second, trivial route', samples, targets }];
};
