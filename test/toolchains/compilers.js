'use strict';

// Each of these turns an ES module into CommonJS in its own way.

const babel = require('@babel/core');
const swc = require('@swc/wasm');
const esbuild = require('esbuild');
const ts = require('typescript');

const compilerOptions = { module: 'commonjs', target: 'es2022', esModuleInterop: true };
const COMPILERS = {
  TypeScript: (text) => ts.transpileModule(text, { compilerOptions }).outputText,
  esbuild: (text) =>
    esbuild.transformSync(text, { format: 'cjs', platform: 'node', keepNames: true }).code,
  swc: (text) =>
    swc.transformSync(text, { jsc: { target: 'es2022' }, module: { type: 'commonjs' } }).code,
  Babel: (text) =>
    babel.transformSync(text, { plugins: [require('@babel/plugin-transform-modules-commonjs')] })
      .code,
};

module.exports = { COMPILERS };
