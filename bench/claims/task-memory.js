'use strict';

const Nexus = require('../../lib/index.js');
const { residentSize } = require('../harness/memory.js');

const echo = Nexus.task((value) => value);

module.exports = () => residentSize('tasks', (index) => echo({ index, text: 'a short string' }));
