'use strict';

// Where a worker starts.

const { addon } = require('../../native/addon.js');
const { configure } = require('../../config.js');
const { NO_LINKS, encode } = require('../../values/encoder.js');
const { Report } = require('../shared/protocol.js');
const { command, send, setup } = require('./line.js');
const { startRunning } = require('./runner.js');

/**
 * Node forwards a worker's output in its own time. Through the outbox, it comes before the result.
 * @param {NodeJS.WriteStream} stream
 * @param {number} report
 */
function forward(stream, report) {
  stream._writev = (chunks, done) => {
    for (const { chunk, encoding } of chunks) {
      send(
        report,
        0,
        encode(
          typeof chunk === 'string' && !/^utf-?8$/i.test(encoding)
            ? Buffer.from(chunk, encoding)
            : chunk,
          'output',
          NO_LINKS,
        ),
      );
    }
    done();
  };
}

forward(process.stdout, Report.STDOUT);
forward(process.stderr, Report.STDERR);
// The same settings make built-in tasks share the main thread's Rust threads.
configure({ threads: setup.threads, priority: setup.niceness });
addon.lowerPriority(setup.niceness);
if (command) require(command.preload);
startRunning();
