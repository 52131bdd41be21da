'use strict';

// Embeds a code in a PDF over a yellow page, and has poppler draw that page.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { buffer } = require('node:stream/consumers');
const { test } = require('node:test');
const QRCode = require('nexus-parallel/qrcode');
const pdfLib = require('pdf-lib');
const PDFKit = require('pdfkit');
const { readPng, scan } = require('../support/images.js');

const SIDE = 116;
const hasPoppler = spawnSync('pdftoppm', ['-v']).status === 0;
const skip = !hasPoppler && !process.env.CI && 'needs pdftoppm, from poppler';

const EMBEDDERS = {
  pdfkit(png) {
    const document = new PDFKit({ size: [SIDE, SIDE], margin: 0 });
    document.rect(0, 0, SIDE, SIDE).fill('#ffff00').image(png, 0, 0).end();
    return buffer(document);
  },
  async 'pdf-lib'(png) {
    const document = await pdfLib.PDFDocument.create();
    const page = document.addPage([SIDE, SIDE]);
    page.drawRectangle({ width: SIDE, height: SIDE, color: pdfLib.rgb(1, 1, 0) });
    page.drawImage(await document.embedPng(png));
    return document.save();
  },
};

for (const [library, embed] of Object.entries(EMBEDDERS)) {
  for (const [color, light, dark] of [
    [{}, [255, 255, 255], [0, 0, 0]],
    [{ dark: '#003366', light: '#eeddcc' }, [0xee, 0xdd, 0xcc], [0, 0x33, 0x66]],
    [{ light: '#0000' }, [255, 255, 0], [0, 0, 0]],
    [{ dark: '#000000cc', light: '#ffffff33' }, [255, 255, 51], [51, 51, 0]],
  ]) {
    test(`${library} embeds ${JSON.stringify(color)}`, { skip }, async () => {
      const input = await embed(await QRCode.toDataURL('hello', { color }));
      const page = readPng(spawnSync('pdftoppm', ['-png', '-r', '288', '-'], { input }).stdout);
      assert.equal((await scan(page))?.text, 'hello');
      const { modules } = QRCode.create('hello');
      for (const [index, isDark] of modules.data.entries()) {
        const [x, y] = [index % 21, Math.floor(index / 21)].map((n) => (n + 4) * 16 + 8);
        const at = (y * page.width + x) * 4;
        assert.deepEqual([...page.data.subarray(at, at + 3)], isDark ? dark : light);
      }
    });
  }
}
