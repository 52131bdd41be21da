'use strict';

const { isAppFile } = require('../../monitor/frames.js');
const { timeOf } = require('../findings.js');
const { shortPlace } = require('../places.js');

/** @import { TimedStack } from '../../monitor/stacks.js' */
/** @typedef {{ name: string, place: string, kind: string, value: number, children: FlameNode[] }} FlameNode */

/**
 * Merges stacks into the tree that a flame graph shows.
 * @param {string} name Of the root.
 * @param {TimedStack[]} stacks
 * @returns {FlameNode}
 */
function flameTree(name, stacks) {
  /** @type {FlameNode} */
  const root = { name, place: '', kind: 'node', value: timeOf(stacks), children: [] };
  for (const { frames, duration } of stacks) {
    // Node's ways into a callback would split one function's time over several towers.
    const outermost = frames.findLastIndex(({ file }) => file && !file.startsWith('node:'));
    let parent = root;
    for (const frame of frames.slice(0, outermost + 1 || undefined).reverse()) {
      const { function: name, file, startLine } = frame;
      const place = file && shortPlace({ file, line: startLine });
      // Recursion is drawn as one frame.
      if (parent.name === name && parent.place === place) continue;
      let node = parent.children.find((each) => each.name === name && each.place === place);
      if (!node) {
        const other = !file || file.startsWith('node:') ? 'node' : 'package';
        node = { name, place, kind: isAppFile(file) ? 'app' : other, value: 0, children: [] };
        parent.children.push(node);
      }
      node.value += duration;
      parent = node;
    }
  }
  return root;
}

module.exports = { flameTree };
