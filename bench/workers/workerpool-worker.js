'use strict';

require('workerpool').worker(require('./jobs.js'));
