// Draws the timeline on a canvas, and lets the reader zoom in and point at a block.
/* global run, OUTSIDE_CALLS, byId, formatTime, counted, colourOf, nameOf, labelOf, usedFunctions, laneName */
"use strict";

const AXIS_HEIGHT = 22;
const LANE_HEIGHT = run.lanes.length > 24 ? 15 : 26;
const SHORTEST_VIEW = 200;

const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const showPath = /** @type {HTMLInputElement} */ (byId("show-path"));

// The stretch of time shown, and the pixels that it takes.
const view = {start: 0, length: run.recorded, left: 0, width: 1};

/** @type {{from: number, to: number} | null} */
let selection = null;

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
  const height = AXIS_HEIGHT + run.lanes.length * LANE_HEIGHT;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const widest = Math.max(...run.lanes.map((lane) => pen.measureText(laneName(lane)).width));
  view.left = Math.ceil(Math.min(widest + 12, canvas.clientWidth / 3));
  view.width = canvas.clientWidth - view.left;
}

function drawLanes() {
  run.lanes.forEach((lane, number) => {
    const top = AXIS_HEIGHT + number * LANE_HEIGHT;
    pen.fillStyle = themeColour("--track");
    pen.fillRect(view.left, top + 2, view.width, LANE_HEIGHT - 4);
    pen.fillStyle = themeColour(lane.isCaller ? "--soft" : "--ink");
    pen.fillText(laneName(lane), 0, top + LANE_HEIGHT / 2, view.left - 8);
  });
}

function drawAxis() {
  const least = view.length / view.width * 90;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const scale = Math.max(0, Math.min(3, Math.floor(Math.log10(view.start + view.length) / 3)));
  for (let time = Math.ceil(view.start / step) * step; xOf(time) < view.left + view.width - 40; time += step) {
    pen.fillStyle = themeColour("--rule");
    pen.fillRect(Math.round(xOf(time)), 2, 1, canvas.clientHeight);
    pen.fillStyle = themeColour("--soft");
    const label = `${Number((time / 1000 ** scale).toFixed(9))} ${["ns", "µs", "ms", "s"][scale]}`;
    pen.fillText(label, xOf(time) + 4, 10);
  }
}

/** @typedef {{lane: number, func: number, left: number, width: number, shade: number, onPath: number}} Block */

// A block is as pale as it is idle. Spans thinner than a pixel share one block for that pixel.
function visibleBlocks() {
  /** @type {Map<unknown, Block>} */
  const blocks = new Map();
  for (const span of run.spans) {
    const [lane, func, start, length, , busy, onPath] = span;
    const left = Math.max(xOf(start), view.left);
    const width = Math.min(xOf(start + length), view.left + view.width) - left;
    if (width >= 1) {
      blocks.set(span, {lane, func, left, width: width > 4 ? width - 1 : width, shade: busy / length, onPath});
    } else if (width >= 0) {
      const pixel = Math.floor(left) * run.lanes.length + lane;
      const block = blocks.get(pixel) ?? {lane, func, left: Math.floor(left), width: 1, shade: 0, onPath};
      const shade = width * busy / Math.max(length, 1);
      if (shade > block.shade) block.func = func;
      block.shade += shade;
      block.onPath |= onPath;
      blocks.set(pixel, block);
    }
  }
  return blocks.values();
}

function drawSpans() {
  for (const {lane, func, left, width, shade, onPath} of visibleBlocks()) {
    const alpha = Math.min(0.2 + 0.8 * shade, 1);
    pen.globalAlpha = !showPath.checked ? alpha : onPath ? 1 : alpha * 0.15;
    pen.fillStyle = colourOf(func);
    pen.fillRect(left, AXIS_HEIGHT + lane * LANE_HEIGHT + 2, width, LANE_HEIGHT - 4);
  }
  pen.globalAlpha = 1;
}

function drawTimeline() {
  fitCanvas();
  drawLanes();
  drawAxis();
  drawSpans();
  if (selection) {
    pen.fillStyle = "#8884";
    pen.fillRect(selection.from, 0, selection.to - selection.from, canvas.clientHeight);
  }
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

/** @param {PointerEvent} event */
function spanUnder(event) {
  const lane = Math.floor((event.offsetY - AXIS_HEIGHT) / LANE_HEIGHT);
  const time = timeAt(event.offsetX);
  /** @param {number} margin */
  const within = (margin) =>
    run.spans.find((span) => span[0] === lane && span[2] - margin <= time && time <= span[2] + span[3] + margin);
  return event.offsetX < view.left ? undefined : within(0) ?? within(2 * view.length / view.width);
}

/** @param {PointerEvent} event */
function showTip(event) {
  const tip = byId("tip");
  const span = selection ? undefined : spanUnder(event);
  tip.hidden = !span;
  if (!span) return;
  const [lane, func, start, , count, busy, onPath] = span;
  const what = count > 1 ? `${counted(count, "step")}, the longest ${nameOf(func)}` : nameOf(func);
  tip.textContent = `${what}\n${formatTime(busy)} on ${run.lanes[lane].name}, from ${formatTime(start)}` +
    (onPath ? "\non the critical path" : "");
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
  canvas.setPointerCapture(event.pointerId);
  selection = {from: event.offsetX, to: event.offsetX};
};
canvas.onpointermove = (/** @type {PointerEvent} */ event) => {
  showTip(event);
  if (!selection) return;
  selection.to = event.offsetX;
  drawTimeline();
};
canvas.onpointerup = canvas.onpointercancel = () => {
  const {from, to} = selection ?? {from: 0, to: 0};
  selection = null;
  if (Math.abs(to - from) > 4) zoom(timeAt((from + to) / 2), Math.abs(timeAt(to) - timeAt(from)));
  else drawTimeline();
};
canvas.onpointerleave = () => {
  byId("tip").hidden = true;
};
byId("zoom-in").onclick = () => zoom(view.start + view.length / 2, view.length / 2);
byId("zoom-out").onclick = () => zoom(view.start + view.length / 2, view.length * 2);
byId("zoom-all").onclick = () => zoom(0, run.recorded);
showPath.onchange = onresize = matchMedia("(prefers-color-scheme: dark)").onchange = drawTimeline;

byId("legend").append(...[...usedFunctions.slice(0, 8), OUTSIDE_CALLS].map(labelOf));
drawTimeline();
