'use strict';

// The advice for a finding that is made up from marks in the source, so that nothing has to run.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { advise } = require('../../lib/doctor/advice/index.js');
const { scratchFolder } = require('../support/scratch.js');

/** A line that ends in `// 1 name` is the innermost frame, `// 2 name` the next, and so on. */
async function adviceFor(files, { route = 'GET /a', top = [], bottom = [] } = {}) {
  const folder = scratchFolder(files);
  const frames = [];
  for (const [name, text] of Object.entries(files)) {
    for (const [index, line] of text.split('\n').entries()) {
      const [, depth, fn = '<anonymous>'] = /\/\/ (\d) ?(\w+)?$/.exec(line) ?? [];
      const place = {
        file: path.join(folder, name),
        line: index + 1,
        startLine: index + 1,
        column: 1,
      };
      if (depth) frames[depth - 1] = { function: fn, ...place };
    }
  }
  const stacks = [{ frames: [...top, ...frames, ...bottom], duration: 100 }];
  const finding = {
    route,
    path: route?.split(' ')[1],
    requests: 1,
    blocks: 1,
    culprit: frames[0],
    stacks,
  };
  const [{ advice }] = await advise(
    [finding],
    Object.keys(files).map((name) => path.join(folder, name)),
  );
  return [
    advice.summary,
    ...advice.edits.flatMap(({ add }) => add.map((line) => line.trim())),
    ...advice.needs,
  ].join('\n');
}

const handler = (setUp, body) => ({
  'app.js': `${setUp}\napp.get('/a', (req, res) => {\n${body} // 1\n});`,
});

for (const [name, files, expected] of [
  [
    'plain data and packages need nothing',
    handler(
      "const _ = require('lodash'); const rates = new Map([[1, 2]]); const words = require('fs').readFileSync('a', 'utf8').split(',');",
      '_.sum(rates, words)',
    ),
    /^[^\n]*(\n[^\n]*){4}\nEach worker gets a copy of rates[^\n]*$/,
  ],
  [
    'a connection needs onMain',
    handler("const { Pool } = require('pg'); const db = new Pool();", 'db.query()'),
    /db \(.*app\.js:1\) has to stay.*Nexus\.onMain/,
  ],
  [
    'so does a cache that a helper fills',
    handler('const seen = new Map(); function note(key) { seen.set(key, 1); }', 'note(1)'),
    /seen .* since it changes/,
  ],
  ['and a session', handler('', 'req.session.views++'), /req\.session belongs to the main thread/],
  [
    'a compiled template needs a set-up',
    handler(
      "const Handlebars = require('handlebars');\nconst page = await Handlebars.compile('');",
      'page()',
    ),
    /page = await Nexus\.setup\(\(\) => Handlebars\.compile\(''\)\);/,
  ],
  [
    'so does a configured package',
    handler(
      "const Decimal = require('decimal.js');\nDecimal.set({ precision: 40 });",
      'new Decimal(1)',
    ),
    /^Nexus\.setup\(\(\) => \{ Decimal\.set\(\{ precision: 40 \}\); \}\);$/m,
  ],
  [
    'what has its mark needs no other',
    handler(
      "const Nexus = require('nexus-parallel'); const db = Nexus.onMain(connect());",
      'db.query()',
    ),
    /^[^\n]*\nconst warmed [^\n]*\napp\.get\('\/a', warmed\(Nexus\.route\(.*shows nothing/s,
  ],
  [
    'a connection in a module of its own is opened on each worker',
    {
      ...handler("const db = require('./db');", 'db.query()'),
      'db.js': "module.exports = new (require('pg').Pool)();",
    },
    /Each worker makes its own db/,
  ],
  [
    'a wrapped method of a controller in TypeScript',
    {
      'routes.ts':
        "import { reports } from './reports.js';\nconst PATH = '/a' as const;\nrouter.get(PATH, auth, catching(reports.show));",
      'other.ts': "router.get('/a', (req, res) => res.end());",
      'reports.ts':
        'interface Row { a: number }\nclass Reports<T> {\nconstructor(private size: number) {}\nshow = async (req: Request): Promise<Row> => {\nwork<T>(); // 1\n};\n}\nexport const reports = new Reports<Row>(1);',
    },
    /^import Nexus from 'nexus-parallel';\n.*\nrouter\.get\(PATH, auth, warmed\(Nexus\.route\(catching\(reports\.show\)\)\)\);/m,
  ],
  [
    'a middleware stays, and its function moves',
    {
      'app.js':
        "function verify(token) {\nfor (;;); // 1 verify\n}\napp.use((req, res, next) => {\nreq.user = verify(req.query.token).user; // 2\nnext();\n});\napp.get('/a', show);",
    },
    /app\.use\(async \(req, res, next\) => \{\nreq\.user = \(await verifyTask\(req\.query\.token\)\)\.user;/,
  ],
  [
    'a file that does not parse gets advice in words',
    { 'app.js': "app.get('/a', () => { @@ // 1 burn" },
    /Nexus\.route around this route's handler.*burn \(.*app\.js:1\)/,
  ],
]) {
  test(name, async () => assert.match(await adviceFor(files), expected));
}

test('work outside any request becomes a task', async () => {
  const files = {
    'job.mjs':
      'function index() {\nfor (;;); // 1 index\n}\nsetInterval(() => {\nindex(); // 2\n}, 9);',
  };
  assert.match(
    await adviceFor(files, { route: null }),
    /const indexTask = warmed\(Nexus\.task\(index\)\);\nsetInterval\(async \(\) => \{\nawait indexTask\(\);/,
  );
});

test('a synchronous call in a callback of map gets no edit that would break it', async () => {
  const files = handler(
    "const fs = require('fs');",
    'names.map((name) => // 2\nfs.readFileSync(name))',
  );
  const text = await adviceFor(files, { top: [{ function: 'readFileSync', file: 'node:fs' }] });
  assert.match(text, /^readFileSync at .*\nAll its callers have to await it, and theirs\.$/);
});

test('a module that loads on first use is to load at start-up', async () => {
  const top = [{ function: 'load', file: 'node:internal/modules/cjs/loader' }];
  assert.match(
    await adviceFor(handler('', "require('exceljs')"), { top }),
    /Require it at start-up/,
  );
});

const SYNC = { top: [{ function: 'gzipSync', file: 'node:zlib' }] };

test('an edit that would change what the app does is not given', async () => {
  const zlib = "const { gzipSync } = require('zlib');\n";
  const route = "app.get('/a', (req, res) => {\nres.send(pack(1)); // 2\n});";
  const pack = `${zlib}function pack(data) {\nreturn gzipSync(data); // 1 pack\n}\n${route}`;
  assert.match(await adviceFor({ 'app.js': pack }, SYNC), /await pack\(1\)/);
  for (const other of ['if (!pack(2)) deny();', 'rows.map(pack);', 'function gzip() {}']) {
    assert.doesNotMatch(
      await adviceFor({ 'app.js': `${pack}\n${other}` }, SYNC),
      /await pack|promisify/,
      other,
    );
  }
  const fill =
    'function fill(order) {\nreturn (order.total = 1); // 1 fill\n}\nsetInterval(() => {\nlog(fill(order)); // 2\n});';
  assert.doesNotMatch(await adviceFor({ 'app.js': fill }, { route: null }), /fillTask/);
  const bare =
    'function work() {\nfor (;;); // 1 work\n}\nsetInterval(() => {\nlet a = 1\nwork().toString() // 2\n})';
  assert.match(await adviceFor({ 'app.js': bare }, { route: null }), /^;\(await workTask\(\)\)/m);
});

test('state that another function changes has to stay on the main thread', async () => {
  for (const change of ['Object.assign(rules, {})', 'add(rules, 1)']) {
    const setUp = `const rules = []; const add = (list, rule) => list.push(rule); app.put('/b', () => ${change});`;
    assert.match(await adviceFor(handler(setUp, 'apply(rules)')), /rules .* since it changes/);
  }
});

test("a NestJS controller's method gets a task, since no Nexus.route can go around it", async () => {
  const file = path.resolve('/app/node_modules/@nestjs/core/router/router-execution-context.js');
  const bottom = [{ function: '<anonymous>', file, line: 1, startLine: 1, column: 1 }];
  const controller = (body) => ({
    'app.controller.ts': `const sum = (n: number) => n; ${body.includes('sum') ? '// 1 sum' : ''}
      @Controller()
      export class AppController {
        @Get('a')
        show(@Query('n') n: number) {
          ${body}
        }
      }`,
  });
  const edited = await adviceFor(controller('return sum(n); // 2 show'), { bottom });
  assert.match(edited, /async show\(@Query.*\nreturn await sumTask\(n\)/);
  const inWords = await adviceFor(controller('while (n--); // 1 show'), { bottom });
  assert.match(inWords, /^Move show .* Nexus\.task.*@Req\(\), @Res\(\) and @Next\(\)/s);
});

test('a handler that has moved is not moved again', async () => {
  const file = path.resolve('/app/node_modules/body-parser/lib/types/json.js');
  const top = [{ function: 'parse', file, line: 1, startLine: 1, column: 1 }];
  const Nexus = "const Nexus = require('nexus-parallel');\n";
  const parser = "const express = require('express'); app.use(express.json());\n";
  for (const files of [
    { 'app.js': `${Nexus}${parser}app.get('/a', Nexus.route(show));` },
    { 'app.js': `${Nexus}app.get('/a', parse, warmed(Nexus.route((req, res) => res.end())));` },
    {
      'app.js': `${Nexus}function warmed(task) { Nexus.warm(task); return task; }
        const moved = warmed(Nexus.route(show));
        app.get('/a', moved);`,
    },
    {
      'app.mjs': "import { show } from './show.mjs';\napp.get('/a', show);",
      'show.mjs': "import { route as move } from 'nexus-parallel';\nexport const show = move(f);",
    },
  ]) {
    assert.match(await adviceFor(files), /^The handler runs on a worker already\. What is left.*$/);
    assert.match(await adviceFor(files, { top }), /^.* already\. Its body parser does not.*$/);
  }
  const other = { 'app.js': "const tools = require('tools');\napp.get('/a', tools.route(show));" };
  assert.match(await adviceFor(other), /^Put Nexus\.route around/);
});
