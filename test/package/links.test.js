'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT } = require('../support/child.js');

const prose = (file) => fs.readFileSync(file, 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub derives them from the headings. */
function anchors(file) {
  return [...prose(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function leadsSomewhere(page, link) {
  const [name, anchor] = link.split('#');
  const file = name ? path.join(path.dirname(page), name) : page;
  return fs.existsSync(file) && (!anchor || anchors(file).includes(anchor));
}

test('the links within the README and the manual lead somewhere', () => {
  const manual = fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`);
  const links = ['README.md', ...manual.filter((name) => name.endsWith('.md'))].flatMap((page) =>
    [...prose(path.join(ROOT, page)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => [
      page,
      link,
    ]),
  );
  assert(links.length > 0);
  assert.deepEqual(
    links.filter(([page, link]) => !leadsSomewhere(path.join(ROOT, page), link)),
    [],
  );
});
