'use strict';

const { compareHeavy } = require('../route/compare.js');

module.exports = () => compareHeavy('/send');
