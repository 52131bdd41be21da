'use strict';

// `Nexus.IO`.

const { lazy } = require('../lazy.js');

module.exports = lazy({
  Device: () => require('./devices/bases.js').Device,
  SourceDevice: () => require('./devices/bases.js').SourceDevice,
  PullSourceDevice: () => require('./devices/bases.js').PullSourceDevice,
  PushSourceDevice: () => require('./devices/bases.js').PushSourceDevice,
  SinkDevice: () => require('./devices/bases.js').SinkDevice,
  FilePullDevice: () => require('./devices/file-sources.js').FilePullDevice,
  FilePushDevice: () => require('./devices/file-sources.js').FilePushDevice,
  FileSinkDevice: () => require('./devices/file-sink.js').FileSinkDevice,
  Filter: () => require('./filters/filter.js').Filter,
  EncodingConversionFilter: () => require('./filters/codecs.js').EncodingConversionFilter,
  Base64EncodeFilter: () => require('./filters/codecs.js').Base64EncodeFilter,
  Base64DecodeFilter: () => require('./filters/codecs.js').Base64DecodeFilter,
  GzipFilter: () => require('./filters/codecs.js').GzipFilter,
  GunzipFilter: () => require('./filters/codecs.js').GunzipFilter,
  HashFilter: () => require('./filters/codecs.js').HashFilter,
  UTF8StringFilter: () => require('./filters/utf8.js').UTF8StringFilter,
  LineFilter: () => require('./filters/lines.js').LineFilter,
  TaskFilter: () => require('./filters/task.js').TaskFilter,
  ReadableStream: () => require('./streams/readable.js').ReadableStream,
  WritableStream: () => require('./streams/writable.js').WritableStream,
  transform: () => require('./streams/transform.js').transform,
});
