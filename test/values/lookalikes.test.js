'use strict';

// Values that look like something else, or change while they are read.

const assert = require('node:assert/strict');
const { Blob } = require('node:buffer');
const { BlockList, SocketAddress } = require('node:net');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');

test("a class of the user's may have the name of one of Node's", async () => {
  class File {
    contents = Buffer.from('text');
    read() {
      return String(this.contents);
    }
  }
  assert.equal(await Nexus.run((file) => file.read(), new File()), 'text');
});

test("Node's own still cross, there and back", async () => {
  const key = await crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']);
  const list = new BlockList();
  list.addAddress('127.0.0.1');
  const given = [new Blob(['text']), key, list, new SocketAddress({ port: 7 })];
  const back = await Nexus.run((values) => values, given);
  assert.deepEqual(
    [await back[0].text(), back[1].algorithm.length, back[2].check('127.0.0.1'), back[3].port],
    ['text', 128, true, 7],
  );
});

test('a getter that lengthens its array does not shift what follows', async () => {
  const items = [
    {
      get first() {
        return items.push('late');
      },
    },
  ];
  assert.deepEqual(await Nexus.run((...args) => args, items, 'next'), [[{ first: 2 }], 'next']);
});
