'use strict';

const { compare } = require('../serve/compare.js');

module.exports = async () => {
  const { samples, overOne, overRivals } = await compare('/burn');
  const targets = [
    { label: 'Times one process', value: overOne, atLeast: 1.7 },
    { label: 'Times the better of node:cluster and pm2', value: overRivals, atLeast: 0.95 },
  ];
  return [{ title: 'Requests a second, 5 ms of CPU each', samples, targets }];
};
