'use strict';

const fs = require('node:fs');

/** The niceness of each thread of this process whose name starts with `prefix`. Linux only. */
function poolThreads(prefix) {
  return fs.readdirSync('/proc/self/task').flatMap((id) => {
    try {
      const [, name, rest] = /\((.*)\) (.*)/.exec(
        fs.readFileSync(`/proc/self/task/${id}/stat`, 'utf8'),
      );
      return name.startsWith(prefix) ? [Number(rest.split(' ')[16])] : [];
    } catch {
      return []; // It ended meanwhile.
    }
  });
}

module.exports = { poolThreads };
