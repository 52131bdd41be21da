'use strict';

// The search for lost set-up has to see which packages a task reaches, however a module is written
// or compiled. In each module here `use` leads to the package `wanted`, and never to `other`.

const { test } = require('node:test');
const { assertFinds } = require('../setup/finds.js');
const { COMPILERS } = require('./compilers.js');

const COMMONJS = {
  'a named function': 'module.exports = { use: function use() { wanted(); }, b: other };',
  'a named class': 'exports.use = class Use { run() { wanted(); } }; exports.b = () => other();',
  'a choice of functions': `const [fake, real] = [() => 1, () => wanted()];
    const use = process.env.FAKE ? fake : real;
    module.exports = { use, b: () => other() };`,
  'an export in two branches': `if (process.env.REAL) exports.use = () => wanted();
    else exports.use = () => 1;
    exports.b = () => other();`,
  'a variable that is also an export': `const help = (exports.help = () => wanted());
    exports.use = () => help();
    exports.b = () => other();`,
  'an export under a computed name':
    "for (const name of ['use']) exports[name] = () => wanted(); exports.b = 1;",
  'an export inside a function': '(() => { exports.use = () => wanted(); })(); exports.b = 1;',
  'assigned exports': 'Object.assign(exports, { use: () => wanted(), b: () => other() });',
  'spread exports': `const make = () => ({ use: () => wanted() });
    module.exports = { ...make(), b: () => other() };`,
  'an assigned prototype': `function Use() {}
    Object.assign(Use.prototype, { run() { wanted(); } });
    module.exports = { use: Use, b: () => other() };`,
  "a service's method": `class Service {
      use() { return [1].map(() => ({ row: this.#help() })); }
      #help() { wanted(); }
      list() { other(); }
    }
    module.exports = new Service();`,
  "a service's constructor": `class Service {
      constructor() { this.rate = this.load(); }
      load() { return wanted(); }
      use() { return this.rate; }
      list() { other(); }
    }
    module.exports = new Service();`,
  'a method that is chosen by name': `const service = { use(name) { this[name](); }, a() { wanted(); } };
    module.exports = service;`,
  'a method that the class above calls': `class Base { use() { this.step(); } }
    class Service extends Base { step() { wanted(); } }
    module.exports = new Service();`,
  'a function that is made a method': `function use() { this.help(); }
    const service = { use, help() { wanted(); }, list() { other(); } };
    module.exports = service;`,
  'a method that is borrowed': `const shared = { use() { this.help(); } };
    const service = { use: shared.use, help() { wanted(); }, list() { other(); } };
    module.exports = service;`,
  'methods that are spread': `const base = { use() { this.help(); } };
    const service = { ...base, help() { wanted(); } };
    module.exports = service;`,
  'an object that is handed on': `const run = (visitor) => visitor.visit();
    const service = { use() { run(this); }, visit() { wanted(); } };
    module.exports = service;`,
};

const IMPORTS = "import wanted from 'wanted'; import other from 'other';";
const LEAF = `${IMPORTS} export const use = () => wanted(); export const b = () => other();`;

/** The task uses the first file of each. */
const MODULES = {
  'a function': {
    index: `${IMPORTS} export function use() { wanted(); } export function b() { other(); }`,
  },
  'a constant that another uses': {
    index: `${IMPORTS} export const help = () => wanted(); export const use = () => help(); export const b = () => other();`,
  },
  'a table that the module fills': {
    index: `${IMPORTS} export const table = new Map(), more = new Map();
      table.set('a', () => wanted());
      more.set('a', () => other());
      export const use = () => table.get('a')();`,
  },
  'a renamed export': {
    index: `${IMPORTS} const a = () => wanted(), c = () => other(); export { a as use, c as b };`,
  },
  'a default function': {
    index: "import run from './leaf.js'; export const use = () => run();",
    leaf: `${IMPORTS} export default function run() { wanted(); } export const b = () => other();`,
  },
  'a default instance': {
    index: "import service from './leaf.js'; export const use = () => service.run();",
    leaf: `${IMPORTS} class Service { run() { wanted(); } list() { other(); } } export default new Service();`,
  },
  'a named instance': {
    index: "import { service } from './leaf.js'; export const use = () => service.run();",
    leaf: `${IMPORTS} export class Service { run() { wanted(); } list() { other(); } } export const service = new Service();`,
  },
  'a namespace': {
    index: "import * as leaf from './leaf.js'; export const use = () => leaf.use();",
    leaf: LEAF,
  },
  'an index of names': { index: "export { use, b } from './leaf.js';", leaf: LEAF },
  'an index of several modules': {
    index:
      "import { service } from './all.js'; export const use = () => [service.a(), service.b()];",
    all: "export * from './leaf.js'; export * from './more.js';",
    leaf: `${IMPORTS} export const service = { a() {}, b() { wanted(); }, c() { other(); } };`,
    more: `${IMPORTS} export const more = () => other();`,
  },
  'an index of whole modules': {
    index: "export * from './leaf.js'; export const version = 1;",
    leaf: LEAF,
  },
};

const MAIN = "require('wanted').set(1); // lost\nrequire('other').set(1);";

for (const [name, text] of Object.entries(COMMONJS)) {
  test(`CommonJS: ${name}`, () =>
    assertFinds(['./index.js use'], {
      'main.cjs': MAIN,
      'index.js': text.replaceAll(/wanted|other/g, "require('$&')"),
    }));
}

for (const [compiler, compile] of Object.entries({ Node: (text) => text, ...COMPILERS })) {
  for (const [name, files] of Object.entries(MODULES)) {
    const compiled = Object.entries(files).map(([file, text]) => [`${file}.js`, compile(text)]);
    test(`${compiler}: ${name}`, () =>
      assertFinds(['./index.js use'], { 'main.cjs': MAIN, ...Object.fromEntries(compiled) }));
  }
}
