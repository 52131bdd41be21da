'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { FileSystem, IO } = require('nexus-parallel');
const { isWindows } = require('../support/platform.js');
const { descriptorsOn, file, linuxOnly } = require('../support/streams.js');

const text = (buffer) => Buffer.from(buffer).toString();
const WRONG_TIME = { code: 'ERR_NEXUS_INVALID_STATE' };

test('a pull device reads and seeks, also after its end', async () => {
  const device = new IO.FilePullDevice(file('0123456789'));
  assert.deepEqual([device.type, device.ready, device.eof], ['pull', true, false]);
  assert.deepEqual((await Promise.all([device.read(2), device.read(3)])).map(text), ['01', '234']);
  assert.equal(await device.seek(-1, 'CURRENT'), 4);
  assert.equal(text(await device.read()), '456789');
  assert.deepEqual([device.eof, await device.read(5)], [true, new ArrayBuffer(0)]);
  assert.deepEqual(
    [device.seekSync(-2, 'end'), device.eof, text(device.readSync(1e12))],
    [8, false, '89'],
  );
  assert.throws(() => device.seek(0), /origin must be/);
  await assert.rejects(device.seek(-1, 'begin'), { code: 'EINVAL', syscall: 'seek' });
  assert.deepEqual(
    [await device.close(), await device.close(), device.ready],
    [device, device, false],
  );
  await assert.rejects(device.read(), WRONG_TIME);
});

test('a file that cannot be opened throws from the constructor', () => {
  const missing = path.join(file(), 'missing');
  for (const Device of [IO.FilePullDevice, IO.FilePushDevice, IO.FileSinkDevice]) {
    assert.throws(() => new Device(missing), { code: 'ENOENT', path: missing });
    assert.throws(() => new Device(__dirname), { code: 'EISDIR' });
  }
});

test('a push device awaits its listeners, pauses, and rewinds', async () => {
  const device = new IO.FilePushDevice(file(Buffer.alloc(3e6)));
  let [size, ends] = [0, 0];
  device.on('data', (chunk) => {
    size += chunk.byteLength;
  });
  device.on('end', () => ends++);
  device.once('data', () => device.pause());
  const done = device.resume();
  await new Promise((resolve) => device.once('data', resolve));
  await sleep(30);
  assert.deepEqual([device.state, size], ['paused', 2 ** 20]);
  assert.equal(device.resume(), done);
  assert.deepEqual([await done, size, ends, device.eof], [device, 3e6, 1, true]);
  await device.reset();
  await device.resume();
  assert.deepEqual([size, ends], [6e6, 2]);
});

test('a sink keeps order, copies its input, seeks, and refuses strings', async () => {
  const name = file('old content');
  const sink = new IO.FileSinkDevice(name);
  const reused = Buffer.alloc(1);
  const writes = [...'abcd'].map((letter) => sink.write(reused.fill(letter)));
  assert.throws(() => sink.writeSync(reused), WRONG_TIME);
  assert.deepEqual(await Promise.all([...writes, sink.write(null)]), [1, 1, 1, 1, 0]);
  assert.equal(sink.writeSync(Buffer.from('.e.').subarray(1, 2)), 1);
  assert.equal(await sink.seek(-4, 'current'), 1);
  await assert.rejects(sink.write('text'), /UTF8StringFilter/);
  await Promise.all([sink.write(Buffer.from('B')), sink.close()]);
  await assert.rejects(sink.write(reused), WRONG_TIME);
  assert.equal(fs.readFileSync(name, 'utf8'), 'aBcde');
});

test('a supplied descriptor is written at its position, and stays open', async () => {
  const name = file();
  const fd = fs.openSync(name, 'w');
  fs.writeSync(fd, 'a');
  const sink = new IO.FileSinkDevice(fd);
  await new IO.ReadableStream(new IO.FilePullDevice(file('b'))).pipe(sink);
  await sink.close();
  fs.writeSync(fd, 'c');
  fs.closeSync(fd);
  assert.equal(fs.readFileSync(name, 'utf8'), 'abc');
});

test('a finished flow holds no descriptor, and never reopens another file', async () => {
  const [input, output] = [file('a'), file()];
  const sink = new IO.FileSinkDevice(output);
  assert.equal(descriptorsOn(output), 1);
  await new IO.ReadableStream(new IO.FilePushDevice(input)).pipe(sink);
  assert.equal(descriptorsOn(input, output), 0);
  fs.renameSync(file('other'), output);
  await assert.rejects(sink.write(Buffer.from('b')), /replaced by another file/);
});

test('named pipes, and files of unknown size', linuxOnly, async () => {
  const fifo = file();
  execFileSync('mkfifo', [fifo]);
  const [source, sink] = [new IO.FilePullDevice(fifo), new IO.FileSinkDevice(fifo)];
  const [read] = await Promise.all([source.read(), sink.write(Buffer.from('hi')), sink.close()]);
  assert.equal(text(read), 'hi');
  assert.match(text(new IO.FilePullDevice('/proc/self/status').readSync()), /^Name:/);
});

test('FileSystem', async () => {
  const { FileType, Permissions, absolute, join, stat } = FileSystem;
  const name = file('');
  fs.chmodSync(name, 0o640);
  assert.deepEqual(await stat(name), {
    type: FileType.Regular,
    // Windows knows only whether a file is read-only.
    permissions: isWindows
      ? 0o666
      : Permissions.OwnerRead | Permissions.OwnerWrite | Permissions.GroupRead,
    lastModified: fs.statSync(name).mtime,
  });
  assert.equal((await stat(__dirname)).type, 3);
  if (!isWindows) assert.equal((await stat('/dev/null')).type, 6);
  for (const missing of [file(), `${name}/x`, 'x'.repeat(5000), 'a\0', ''])
    assert.deepEqual(await stat(missing), { type: 1 });
  assert.deepEqual(
    [join(), join('a/', '/b', '..', '', '/c'), absolute('/a', '.'), absolute('a')],
    isWindows
      ? ['', 'a/b\\../c', '/a\\.', `${process.cwd()}\\a`]
      : ['', 'a/b/../c', '/a/.', `${process.cwd()}/a`],
  );
});
