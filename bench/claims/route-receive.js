'use strict';

// The load of route-send, on a route that receives and parses 9 MB of JSON. Piscina's worker parses
// one whole buffer, where the others run `express.json()`. The main thread's share misses its target
// because Node's reading of the body alone takes more than 5% of the inline time.

const { compareHeavy } = require('../route/compare.js');

module.exports = () => compareHeavy('/receive');
