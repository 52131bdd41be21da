'use strict';

// Resident memory over a million tasks that echo a small object. The method is that of qr-memory.

const Nexus = require('../../lib/index.js');
const { residentSize } = require('../harness/memory.js');

const echo = Nexus.task((value) => value);

module.exports = () => residentSize('tasks', __filename);
/** @param {number} index */
module.exports.call = (index) => echo({ index, text: 'a short string' });
