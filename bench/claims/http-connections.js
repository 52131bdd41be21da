'use strict';

// wrk asks our server for the small file of http-requests for 10 s, on very many connections. Any
// failed request fails the benchmark. It needs `ulimit -n` of 20,000 or more.

const fs = require('node:fs');
const { column } = require('../harness/measure.js');
const { saturate } = require('../harness/wrk.js');
const { outputFiles } = require('../io/texts.js');
const { withCpu, withServers } = require('../net/compare.js');

module.exports = () => {
  const [file] = outputFiles(1);
  fs.writeFileSync(file, Buffer.alloc(8600, 'text '));
  return withServers('http', [file], async (_compare, _rival, server) => {
    const results = {};
    for (const connections of [1000, 10_000]) {
      const load = withCpu((url) => saturate(`${url}/file`, { connections, seconds: 10 }));
      results[`${connections.toLocaleString('en')} connections`] = [await load(server.url, server)];
    }
    return [
      { title: 'Requests a second, with no error', samples: column(results, 'rate') },
      { title: 'Microseconds of CPU a request', samples: column(results, 'cpu') },
    ];
  });
};
