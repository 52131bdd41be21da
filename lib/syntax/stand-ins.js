'use strict';

// The variables that stand in for a class's parent and for `import.meta` in copied code. They have
// a file of their own so that a worker can use them without loading the parser.

module.exports = { META: '$nexusMeta', PARENT: '$nexusParent' };
