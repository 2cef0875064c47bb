// Draws the timeline on a canvas. pointing.js lets the reader move about in it.
/* global run, OUTSIDE_CALLS, byId, make, colourOf, labelOf, usedFunctions, laneName */
/* exported timeAt, zoom, UNFINISHED */
"use strict";

const AXIS_HEIGHT = 22;
const LANE_HEIGHT = run.lanes.length > 24 ? 15 : 26;
const SHORTEST_VIEW = 200;

// The flags of a span.
const [ON_PATH, DONE_AGAIN, UNFINISHED, WAITING] = [1, 2, 4, 8];

const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
const scroller = byId("lanes");
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const showPath = /** @type {HTMLInputElement} */ (byId("show-path"));

// The stretch of time shown, the pixels that it takes, and those that are being dragged over.
const view = {start: 0, length: run.recorded, left: 0, width: 1, selection: /** @type {number[]} */ ([])};

/** @param {number} lane */
function topOf(lane) {
  return AXIS_HEIGHT + lane * LANE_HEIGHT - scroller.scrollTop;
}

/** @param {number} lane */
function isInView(lane) {
  return topOf(lane) > -LANE_HEIGHT && topOf(lane) < canvas.height / devicePixelRatio;
}

/** @param {number} time */
function xOf(time) {
  return view.left + (time - view.start) / view.length * view.width;
}

/** @param {number} x */
function timeAt(x) {
  return view.start + (x - view.left) / view.width * view.length;
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(canvas).getPropertyValue(name);
}

function fitCanvas() {
  /** @type {HTMLElement} */ (canvas.parentElement).style.height = `${AXIS_HEIGHT + run.lanes.length * LANE_HEIGHT}px`;
  const height = scroller.clientHeight;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const widest = Math.max(...run.lanes.map((lane) => pen.measureText(laneName(lane)).width));
  view.left = Math.ceil(Math.min(widest + 12, canvas.clientWidth * 0.45));
  view.width = canvas.clientWidth - view.left;
}

function drawLanes() {
  run.lanes.forEach((lane, number) => {
    const top = topOf(number);
    if (!isInView(number)) return;
    pen.fillStyle = themeColour("--track");
    pen.fillRect(view.left, top + 2, view.width, LANE_HEIGHT - 4);
    pen.fillStyle = themeColour(lane.isCaller ? "--soft" : "--ink");
    pen.fillText(laneName(lane), 0, top + LANE_HEIGHT / 2, view.left - 8);
  });
}

function drawAxis() {
  pen.clearRect(0, 0, canvas.clientWidth, AXIS_HEIGHT);
  const least = view.length / view.width * 90;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const scale = Math.max(0, Math.min(3, Math.floor(Math.log10(view.start + view.length) / 3)));
  for (let time = Math.ceil(view.start / step) * step; xOf(time) < view.left + view.width; time += step) {
    pen.fillStyle = "#8883";
    pen.fillRect(Math.round(xOf(time)), 2, 1, canvas.clientHeight);
    pen.fillStyle = themeColour("--soft");
    const label = `${Number((time / 1000 ** scale).toFixed(9))} ${["ns", "µs", "ms", "s"][scale]}`;
    if (xOf(time) + 4 + pen.measureText(label).width <= canvas.clientWidth) pen.fillText(label, xOf(time) + 4, 10);
  }
}

/** @typedef {{lane: number, func: number, left: number, width: number, shade: number, flags: number}} Block */

// A block is as pale as it is idle. Spans thinner than a pixel share one block for that pixel.
function visibleBlocks() {
  /** @type {Map<unknown, Block>} */
  const blocks = new Map();
  for (const span of run.spans) {
    const [lane, func, start, length, , busy, flags] = span;
    if (!isInView(lane)) continue;
    const left = Math.max(xOf(start), view.left);
    const width = Math.min(xOf(start + length), view.left + view.width) - left;
    if (width >= 1) {
      blocks.set(span, {lane, func, left, width: width > 4 ? width - 1 : width, shade: busy / length, flags});
    } else if (width >= 0) {
      const pixel = (Math.floor(left) * run.lanes.length + lane) * 2 * WAITING + (flags & WAITING);
      const block = blocks.get(pixel) ?? {lane, func, left: Math.floor(left), width: 1, shade: 0, flags};
      const shade = width * busy / Math.max(length, 1);
      if (shade > block.shade) block.func = func;
      block.shade += shade;
      block.flags |= flags;
      blocks.set(pixel, block);
    }
  }
  return blocks.values();
}

// A wait is a thin bar below its thread's functions, and work that is done again has a red edge above.
function drawSpans() {
  const alarm = themeColour("--alarm");
  for (const {lane, func, left, width, shade, flags} of visibleBlocks()) {
    const alpha = Math.min(0.2 + 0.8 * shade, 1);
    pen.globalAlpha = !showPath.checked ? alpha : flags & ON_PATH ? 1 : alpha * 0.15;
    pen.fillStyle = colourOf(func);
    if (flags & WAITING) pen.fillRect(left, topOf(lane + 1) - 5, width, 3);
    else pen.fillRect(left, topOf(lane) + 2, width, LANE_HEIGHT - 4);
    pen.fillStyle = alarm;
    if (flags & DONE_AGAIN) pen.fillRect(left, topOf(lane), width, 5);
  }
  pen.globalAlpha = 1;
}

function drawMoments() {
  const isShown = (/** @type {number} */ time) => time >= view.start && time <= view.start + view.length;
  pen.fillStyle = themeColour("--ink");
  for (const [lane, time] of run.marks.filter((mark) => isShown(mark[1]))) {
    pen.fill(new Path2D(`M${xOf(time) - 4} ${topOf(lane)}h8l-4 7z`));
  }
  pen.fillStyle = themeColour("--alarm");
  for (const [time] of run.incidents.filter((incident) => isShown(incident[0]))) {
    pen.fillRect(Math.min(xOf(time) - 1, canvas.clientWidth - 2), 0, 2, canvas.clientHeight);
  }
}

function drawTimeline() {
  fitCanvas();
  drawLanes();
  drawSpans();
  drawMoments();
  drawAxis();
  const [from = 0, to = 0] = view.selection;
  pen.fillStyle = "#8884";
  pen.fillRect(from, 0, to - from, canvas.clientHeight);
}

/**
 * @param {number} middle
 * @param {number} length
 */
function zoom(middle, length) {
  view.length = Math.min(Math.max(length, SHORTEST_VIEW), run.recorded);
  view.start = Math.min(Math.max(middle - view.length / 2, 0), run.recorded - view.length);
  drawTimeline();
}

function showLegend() {
  const hasSpans = (/** @type {number} */ flag) => run.spans.some((span) => span[6] & flag);
  const notes = [
    hasSpans(WAITING) && "thin bar: a leaf finishes later", hasSpans(DONE_AGAIN) && "red edge: done again",
    run.incidents.length && "red line: a failure or loss", run.marks.length && "▼ a step of the runtime's",
  ];
  byId("legend").append(...[...usedFunctions.slice(0, 8), OUTSIDE_CALLS].map(labelOf),
    ...notes.flatMap((note) => note ? [make("em", note)] : []));
}

// After Back, a browser may restore the box's tick without an event.
showPath.onchange = scroller.onscroll = onresize = drawTimeline;
onpageshow = () => setTimeout(drawTimeline);
matchMedia("(prefers-color-scheme: dark)").onchange = drawTimeline;
showLegend();
drawTimeline();
