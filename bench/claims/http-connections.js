'use strict';

// It needs `ulimit -n` of 20,000 or more. wrk's harness throws at the first failed request.

const fs = require('node:fs');
const { requestsPerSecond } = require('../harness/wrk.js');
const { outputFiles } = require('../io/texts.js');
const { withServers } = require('../net/compare.js');

module.exports = () => {
  const [file] = outputFiles(1);
  fs.writeFileSync(file, Buffer.alloc(8600, 'text '));
  return withServers('http', [file], async (_compare, _rival, url) => {
    const samples = {};
    for (const connections of [1000, 10_000]) {
      const rate = await requestsPerSecond(`${url}/file`, { connections, seconds: 10 });
      samples[`${connections.toLocaleString('en')} connections`] = [rate];
    }
    return [{ title: 'The 8.6 KB file, with no error: requests a second', samples }];
  });
};
