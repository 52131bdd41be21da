'use strict';

// `Nexus.IO`. Each name loads its module at first use, so that `require()` stays quick.

module.exports = {
  get Device() {
    return require('./devices/bases.js').Device;
  },
  get SourceDevice() {
    return require('./devices/bases.js').SourceDevice;
  },
  get PullSourceDevice() {
    return require('./devices/bases.js').PullSourceDevice;
  },
  get PushSourceDevice() {
    return require('./devices/bases.js').PushSourceDevice;
  },
  get SinkDevice() {
    return require('./devices/bases.js').SinkDevice;
  },
  get FilePullDevice() {
    return require('./devices/file-sources.js').FilePullDevice;
  },
  get FilePushDevice() {
    return require('./devices/file-sources.js').FilePushDevice;
  },
  get FileSinkDevice() {
    return require('./devices/file-sink.js').FileSinkDevice;
  },
  get Filter() {
    return require('./filters/filter.js').Filter;
  },
  get EncodingConversionFilter() {
    return require('./filters/codecs.js').EncodingConversionFilter;
  },
  get Base64EncodeFilter() {
    return require('./filters/codecs.js').Base64EncodeFilter;
  },
  get Base64DecodeFilter() {
    return require('./filters/codecs.js').Base64DecodeFilter;
  },
  get GzipFilter() {
    return require('./filters/codecs.js').GzipFilter;
  },
  get GunzipFilter() {
    return require('./filters/codecs.js').GunzipFilter;
  },
  get HashFilter() {
    return require('./filters/codecs.js').HashFilter;
  },
  get UTF8StringFilter() {
    return require('./filters/utf8.js').UTF8StringFilter;
  },
  get LineFilter() {
    return require('./filters/lines.js').LineFilter;
  },
  get TaskFilter() {
    return require('./filters/task.js').TaskFilter;
  },
  get ReadableStream() {
    return require('./streams/readable.js').ReadableStream;
  },
  get WritableStream() {
    return require('./streams/writable.js').WritableStream;
  },
  get transform() {
    return require('./streams/transform.js').transform;
  },
};
