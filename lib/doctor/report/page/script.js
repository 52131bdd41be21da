// @ts-nocheck: this runs in a browser, after d3 and d3-flame-graph.
'use strict';

const ROW_HEIGHT = 20;

function setUpTheme() {
  const button = document.getElementById('theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { style } = document.documentElement;
  const isDark = () => (style.colorScheme ? style.colorScheme === 'dark' : system.matches);
  const show = () => button.setAttribute('aria-pressed', isDark());
  button.addEventListener('click', () => {
    style.colorScheme = isDark() ? 'light' : 'dark';
    show();
  });
  system.addEventListener('change', show);
  button.hidden = false;
  show();
}

/**
 * Makes a group of elements one stop for Tab. The status line under it names the one in focus.
 * @param {HTMLElement} group
 * @param {(key: string, current: Element) => Element | undefined} next
 */
function moveByKeys(group, next) {
  const status = group.closest('section').querySelector('.status');
  group.addEventListener('keydown', (event) => {
    const target = next(event.key, event.target);
    if (!target) return;
    event.preventDefault();
    target.tabIndex = -1;
    target.focus();
  });
  group.addEventListener('focusin', ({ target }) => {
    for (const other of group.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
    target.tabIndex = 0;
    status.textContent = target.getAttribute('aria-label');
  });
}

/** @param {HTMLElement} lane */
function setUpLane(lane) {
  lane.firstElementChild.tabIndex = 0;
  moveByKeys(
    lane,
    (key, mark) =>
      ({ ArrowLeft: mark.previousElementSibling, ArrowRight: mark.nextElementSibling })[key],
  );
}

/** @param {HTMLElement} holder */
function setUpFlameGraph(holder) {
  const tree = JSON.parse(holder.dataset.tree);
  const describe = ({ data }) => {
    const share = Math.round((100 * data.value) / tree.value);
    return `${data.name}${data.place && ` (${data.place})`}: ${Math.round(data.value)} ms, ${share}%`;
  };
  const frames = () => d3.select(holder).selectAll('g');
  const label = () =>
    frames()
      .attr('role', 'button')
      .attr('aria-label', describe)
      .attr('data-kind', ({ data }) => data.kind);
  const chart = flamegraph
    .default()
    .width(holder.clientWidth)
    .cellHeight(ROW_HEIGHT)
    .inverted(true)
    .minFrameSize(1)
    .transitionDuration(0)
    .sort((a, b) => b.data.value - a.data.value)
    .label(describe)
    .setDetailsElement(holder.nextElementSibling)
    .onClick(label);
  d3.select(holder).datum(tree).call(chart);
  holder.firstElementChild.setAttribute(
    'height',
    (frames()
      .data()
      .reduce((most, { depth }) => Math.max(most, depth), 0) +
      1) *
      ROW_HEIGHT,
  );
  label();
  holder.querySelector('g').tabIndex = 0;

  moveByKeys(holder, (key, element) => {
    const node = d3.select(element).datum();
    if (key === 'Enter' || key === ' ') chart.zoomTo(node);
    if (key === 'Escape') chart.resetZoom();
    const shown = frames().data();
    const row = shown.filter(({ depth }) => depth === node.depth).sort((a, b) => a.x0 - b.x0);
    const target = {
      ArrowUp: node.parent,
      ArrowDown: node.children?.find((child) => shown.includes(child)),
      ArrowLeft: row[row.indexOf(node) - 1],
      ArrowRight: row[row.indexOf(node) + 1],
      Escape: node.ancestors().find((each) => shown.includes(each)),
      ' ': node,
    }[key];
    return frames()
      .filter((each) => each === target)
      .node();
  });
  new ResizeObserver(() => {
    if (holder.clientWidth !== chart.width()) chart.width(holder.clientWidth).resetZoom();
  }).observe(holder);
}

setUpTheme();
document.querySelectorAll('.lane').forEach(setUpLane);
document.querySelectorAll('.flame').forEach(setUpFlameGraph);
