'use strict';

// The findings as a table for the terminal, and as JSON.

const { shortPlace } = require('./places.js');

/** @import { Advice, AdvisedFinding } from './advice/index.js' */
/** @import { Recording } from './recording.js' */
/** @typedef {{ entry: string, recording: Recording, findings: AdvisedFinding[] }} Result */

const JSON_VERSION = 1;
const OUTSIDE = '(outside any request)';
/** How many routes the table lists, and how many of them get their advice under it. */
const MAX_ROWS = 10;
const MAX_ADVISED = 3;

/** @param {number} value */
function whole(value) {
  return Math.round(value).toLocaleString('en');
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {Result} result */
function summaryOf({ recording, findings }) {
  const { requests, duration, threshold } = recording;
  const time = `${(duration / 1000).toFixed(1)} s`;
  const traffic =
    requests === 0
      ? `No traffic: no requests reached the app in ${time}.`
      : `${counted(requests, 'request')} in ${time}.`;
  const blocks = findings.reduce((sum, finding) => sum + finding.blocks, 0);
  const verdict = `${blocks === 0 ? 'No blocks' : counted(blocks, 'block')} of ${threshold} ms or more`;
  if (findings.length > 0 && blocks === 0) return `${traffic} ${verdict}, but shorter ones add up.`;
  const hint =
    requests === 0 && blocks === 0 && recording.files.size > 0
      ? ' Send it requests while it runs.'
      : '';
  return `${traffic} ${verdict}.${hint}`;
}

/** @param {AdvisedFinding} finding */
function blocksOf({ blocks, shortBlocks }) {
  return shortBlocks > 0 ? `${whole(blocks)} + ${whole(shortBlocks)} short` : whole(blocks);
}

/** @param {Advice} advice */
function adviceText({ summary, edits, needs }) {
  const hunks = edits.flatMap((edit) => [
    `  ${shortPlace(edit)}`,
    ...edit.remove.map((line) => `  - ${line}`),
    ...edit.add.map((line) => `  + ${line}`),
  ]);
  return [summary, ...hunks, ...needs].join('\n');
}

/** @param {AdvisedFinding[]} findings */
function table(findings) {
  const rows = findings.map(({ route, requests, blockedMs, worstMs, culprit }, index) => [
    route ?? OUTSIDE,
    route === null ? '' : whole(requests),
    blocksOf(findings[index]),
    `${whole(blockedMs)} ms`,
    `${whole(worstMs)} ms`,
    culprit ? `${culprit.function} (${shortPlace(culprit)})` : '',
  ]);
  const all = [['Route', 'Requests', 'Blocks', 'Blocked', 'Worst', 'Culprit'], ...rows];
  const widths = all[0].map((_, column) => Math.max(...all.map((row) => row[column].length)));
  /** @type {(cell: string, column: number) => string} */
  const align = (cell, column) =>
    column === 0 || column === 5 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return all.map((row) => row.map(align).join('  ').trimEnd()).join('\n');
}

/** @param {Result} result */
function toText(result) {
  const { findings } = result;
  const parts = [`nexus doctor: ${summaryOf(result)}`];
  if (findings.length > 0) parts.push(table(findings.slice(0, MAX_ROWS)));
  for (const { route, advice } of findings.slice(0, MAX_ADVISED)) {
    parts.push(`${route ?? OUTSIDE}: ${adviceText(advice)}`);
  }
  if (findings.length > MAX_ADVISED)
    parts.push(`The report has the edits for all ${findings.length}.`);
  // A name or a line of source must not drive the terminal.
  return `\n${parts.join('\n\n')}\n`.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** @param {Result} result */
function toJson({ recording, findings }) {
  const routes = findings.map(({ culprit, advice, ...finding }) => ({
    route: finding.route,
    requests: finding.requests,
    blocks: finding.blocks,
    shortBlocks: finding.shortBlocks,
    blockedMs: Math.round(finding.blockedMs * 10) / 10,
    worstMs: Math.round(finding.worstMs * 10) / 10,
    culprit: culprit
      ? { function: culprit.function, file: culprit.file, line: culprit.line }
      : null,
    advice: adviceText(advice),
    edits: advice.edits,
  }));
  const { threshold, requests } = recording;
  return `${JSON.stringify({ version: JSON_VERSION, threshold, requests, routes }, null, 2)}\n`;
}

module.exports = { OUTSIDE, blocksOf, summaryOf, toJson, toText, whole };
