'use strict';

const { compare } = require('../serve/compare.js');

module.exports = async () => {
  const { samples } = await compare('/trivial', require.resolve('../serve/close.lua'));
  return [{ title: 'Requests a second, a new connection for each', samples }];
};
