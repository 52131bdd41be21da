'use strict';

const Nexus = require('../../lib/index.js');
const { residentSize } = require('../harness/memory.js');

const echo = Nexus.task((value) => value);

module.exports = () => residentSize('tasks', __filename);
/** @param {number} index */
module.exports.call = (index) => echo({ index, text: 'a short string' });
