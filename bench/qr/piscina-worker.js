'use strict';

const QRCode = require('qrcode');

/** @param {string} text */
module.exports = (text) => QRCode.toDataURL(text);
