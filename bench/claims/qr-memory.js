'use strict';

const Nexus = require('../../lib/index.js');
const { residentSize } = require('../harness/memory.js');
const { link } = require('../qr/links.js');

module.exports = () => residentSize('codes', __filename);
/** @param {number} index */
module.exports.call = (index) => Nexus.qrcode.toDataURL(link(index));
