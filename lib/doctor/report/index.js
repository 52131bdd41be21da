'use strict';

// The HTML report. All but the flame graphs is plain markup, and shows without scripts.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { linesOf, readText } = require('../advice/source.js');
const { OUTSIDE, blocksOf, summaryOf, whole } = require('../output.js');
const { shortPath, shortPlace } = require('../places.js');
const { flameTree } = require('./flame.js');
const { flameGraphScript } = require('./libraries.js');
const { Markup, html } = require('./markup.js');

/** @import { Edit } from '../advice/edits.js' */
/** @import { AdvisedFinding } from '../advice/index.js' */
/** @import { Result } from '../output.js' */

/** How many lines of source are shown on each side of the culprit's. */
const CONTEXT_LINES = 3;
const MAX_LINE_LENGTH = 300;

/** @param {AdvisedFinding} finding */
function nameOf({ route }) {
  return route ?? OUTSIDE;
}

/** @param {AdvisedFinding[]} findings */
function ranking(findings) {
  const rows = findings.map((finding, index) => {
    const { route, requests, blockedMs, worstMs, culprit } = finding;
    const share = ((100 * blockedMs) / findings[0].blockedMs).toFixed(1);
    return html`<tr>
<th scope="row"><a href="#route-${index}">${nameOf(finding)}</a>
${culprit && html`<small>${culprit.function} · ${shortPlace(culprit)}</small>`}</th>
<td class="wide">${route !== null && whole(requests)}</td>
<td class="wide">${blocksOf(finding)}</td>
<td>${whole(worstMs)} ms</td>
<td>${whole(blockedMs)} ms<span class="bar" style="width: ${share}%"></span></td>
</tr>`;
  });
  return html`<section><h2>Routes, worst first</h2><table>
<thead><tr><th scope="col">Route</th><th scope="col" class="wide">Requests</th><th scope="col" class="wide">Blocks</th><th scope="col">Worst</th><th scope="col">Blocked</th></tr></thead>
<tbody>${rows}</tbody></table></section>`;
}

/** @param {Result} result */
function timeline({ recording, findings }) {
  const { blocks, start, duration } = recording;
  if (blocks.length === 0) return undefined;
  /** @param {number} time */
  const percent = (time) => `${((100 * time) / duration).toFixed(3)}%`;
  /** @param {number} time */
  const seconds = (time) => `${(time / 1000).toFixed(1)} s`;
  const lanes = findings.map((finding, index) => {
    const own = blocks
      .filter(({ route }) => route === finding.route)
      .sort((a, b) => a.start - b.start);
    const marks = own.map((block) => {
      const label = `${whole(block.duration)} ms at ${seconds(block.start - start)}`;
      return html`<i role="img" title="${label}" aria-label="${label}" style="left: ${percent(block.start - start)}; width: ${percent(block.duration)}"></i>`;
    });
    return (
      own.length > 0 &&
      html`<a href="#route-${index}">${nameOf(finding)}</a><div class="lane">${marks}</div>`
    );
  });
  const total = findings.reduce((sum, finding) => sum + finding.blocks, 0);
  return html`<section><h2>Timeline of the blocks</h2><div class="timeline">${lanes}
<div class="axis">${[0, 0.5, 1].map((share) => html`<span>${seconds(share * duration)}</span>`)}</div></div>
<p class="status" aria-live="polite">${total > blocks.length && `It shows the ${whole(blocks.length)} longest.`}</p></section>`;
}

/**
 * @param {string} kind
 * @param {number | string} label
 * @param {string} text
 */
function codeLine(kind, label, text) {
  const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
  return html`<span class="line ${kind}"><b>${label}</b><span>${shown}</span></span>`;
}

/** @param {{ file: string, line: number }} place */
function excerpt({ file, line }) {
  const first = Math.max(1, line - CONTEXT_LINES);
  const text = readText(file);
  if (text === undefined) return undefined;
  const lines = linesOf(text).slice(first - 1, line + CONTEXT_LINES);
  const rows = lines.map((text, index) =>
    codeLine(first + index === line ? 'hot' : '', first + index, text),
  );
  return html`<figure><figcaption>${shortPlace({ file, line })}</figcaption><pre>${rows}</pre></figure>`;
}

/** @param {Edit[]} edits */
function diff(edits) {
  return [...new Set(edits.map(({ file }) => file))].map((file) => {
    const rows = edits
      .filter((edit) => edit.file === file)
      .flatMap(({ line, remove, add }) => [
        remove.map((text) => codeLine('removed', `${line} −`, text)),
        add.map((text) => codeLine('added', `${line} +`, text)),
      ]);
    return html`<figure><figcaption>${shortPath(file)}</figcaption><pre>${rows}</pre></figure>`;
  });
}

/**
 * @param {AdvisedFinding} finding
 * @param {number} index
 */
function detail(finding, index) {
  const { advice, culprit, stacks } = finding;
  const tree = JSON.stringify(flameTree(nameOf(finding), stacks), (key, value) =>
    key === 'value' ? Number(value.toFixed(2)) : value,
  );
  return html`<section class="route" id="route-${index}" tabindex="-1">
<h2>${nameOf(finding)}</h2>
<h3>The edit</h3>
<p>${advice.summary}</p>
${diff(advice.edits)}
${advice.needs.length > 0 && html`<ul>${advice.needs.map((need) => html`<li>${need}</li>`)}</ul>`}
<h3>Where its ${whole(finding.blockedMs)} ms go</h3>
${culprit && excerpt(culprit)}
${
  stacks.length > 0 &&
  html`<div class="flame" role="group" aria-label="Flame graph" data-tree="${tree}"></div>
<p class="status" aria-live="polite"></p>
<p class="legend"><span class="app">Your code</span><span class="package">Packages</span><span class="node">Node</span>
Arrow keys move, Enter or a click zooms in, and Escape zooms out.</p>`
}
</section>`;
}

/** @param {Result} result */
function toHtml(result) {
  const { entry, findings } = result;
  /** @param {string} name */
  const read = (name) => fs.readFileSync(path.join(__dirname, 'page', name), 'utf8');
  // A browser hashes the script with its line ends made uniform.
  const script = `${findings.length > 0 ? flameGraphScript() : ''};\n${read('script.js')}`.replace(
    /\r\n?/g,
    '\n',
  );
  const hash = createHash('sha256').update(script).digest('base64');
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>nexus doctor: ${shortPath(entry)}</title>
<style>${new Markup(read('style.css'))}</style>
</head>
<body>
<header><div><h1>What blocks ${shortPath(entry)}</h1><p>${summaryOf(result)}</p></div>
<button type="button" id="theme" hidden>Dark theme</button></header>
<main>${findings.length > 0 && [ranking(findings), timeline(result), findings.map(detail)]}</main>
<footer>nexus doctor, Node ${process.version}, ${new Date().toISOString().slice(0, 16).replace('T', ' ')} UTC</footer>
<script>${new Markup(script)}</script>
</body>
</html>
`.text;
}

module.exports = { toHtml };
