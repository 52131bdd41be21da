'use strict';

// Resident memory over a million QR codes, with 256 calls in flight. Each figure samples the 20,000
// calls before its mark. V8 enlarges a busy thread's young generation once or twice, whatever the
// program. The second run starts it at its full size, which separates that step from a leak.

const Nexus = require('../../lib/index.js');
const { residentSize } = require('../harness/memory.js');
const { link } = require('../qr/links.js');

module.exports = () => residentSize('codes', __filename);
/** @param {number} index */
module.exports.call = (index) => Nexus.qrcode.toDataURL(link(index));
