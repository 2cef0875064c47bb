// Lets the reader zoom and pan the timeline, and point at what is in it, by mouse, touch or keys.
/* global run, byId, formatTime, formatBytes, counted, nameOf, canvas, scroller, view, timeAt, zoom, drawTimeline */
/* global AXIS_HEIGHT, LANE_HEIGHT, ON_PATH, DONE_AGAIN, UNFINISHED, WAITING */
"use strict";

const tip = byId("tip");

/** @type {Record<string, (number: number) => string>} */
const MARK_TEXTS = {
  drop: () => "a part is dropped",
  vote: (outcome) => `the team's vote is ${outcome ? "yes" : "no"}`,
  retry: (part) => `part ${part} starts again`,
  save: (collective) => `the team is saved at collective ${collective}`,
  rollback: (collective) => `the team goes back to ${collective ? `collective ${collective}` : "its start"}`,
  checkpoint: (bytes) => `a checkpoint of ${formatBytes(bytes)}`,
  resume: () => "the call goes on from a checkpoint",
};

/** @param {Span} span */
function describeSpan([lane, func, start, , count, busy, flags]) {
  const what = count > 1 ? `${counted(count, "step")}, the longest ${nameOf(func)}` : nameOf(func);
  return [
    flags & WAITING ? `waiting for ${what} to finish` : what,
    `${formatTime(busy)} on ${run.lanes[lane].name}, from ${formatTime(start)}`,
    flags & ON_PATH && "on the critical path", flags & DONE_AGAIN && "done again after a loss",
    flags & UNFINISHED && "cut short by the program's end",
  ];
}

/** @param {PointerEvent} event */
function linesUnder(event) {
  const lane = Math.floor((event.offsetY + scroller.scrollTop - AXIS_HEIGHT) / LANE_HEIGHT);
  const time = timeAt(event.offsetX);
  const margin = (event.pointerType === "touch" ? 10 : 3) * view.length / view.width;
  if (event.offsetY < AXIS_HEIGHT || !run.lanes[lane]) return [];
  if (event.offsetX < view.left) return [run.lanes[lane].name];
  const within = (/** @type {number} */ reach) =>
    run.spans.filter((span) => span[0] === lane && span[2] - reach <= time && time <= span[2] + span[3] + reach)
      .sort((a, b) => (a[6] & WAITING) - (b[6] & WAITING))[0];
  const span = within(0) ?? within(margin);
  const mark = run.marks.find((each) => each[0] === lane && Math.abs(each[1] - time) <= margin);
  const incident = run.incidents.find((each) => Math.abs(each[0] - time) <= margin);
  return [...span ? describeSpan(span) : [], mark && MARK_TEXTS[mark[2]](mark[3]), incident?.[1]].filter(Boolean);
}

/** @param {PointerEvent} event */
function showTip(event) {
  tip.textContent = linesUnder(event).join("\n");
  tip.hidden = !tip.textContent;
  const {clientWidth, clientHeight} = document.documentElement;
  const [above, below] = [event.clientY - 20 - tip.offsetHeight, event.clientY + 16];
  const goesAbove = below + tip.offsetHeight > clientHeight || (event.pointerType === "touch" && above >= 0);
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, clientWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${Math.max(goesAbove ? above : below, 0)}px`;
}

/**
 * @param {number} share of the view's width, to move by
 * @param {number} factor to stretch it by
 */
function move(share, factor = 1) {
  tip.hidden = true;
  zoom(view.start + view.length * (0.5 + share), view.length * factor);
}

canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
  canvas.setPointerCapture(event.pointerId);
  view.selection = [event.offsetX, event.offsetX];
};
canvas.onpointermove = (/** @type {PointerEvent} */ event) => {
  if (view.selection.length) {
    tip.hidden = true;
    view.selection[1] = event.offsetX;
    drawTimeline();
  } else {
    showTip(event);
  }
};
canvas.onpointerup = canvas.onpointercancel = (/** @type {PointerEvent} */ event) => {
  const [from = 0, to = 0] = view.selection.splice(0);
  const isDrag = Math.abs(to - from) > (event.pointerType === "touch" ? 12 : 4);
  if (event.type === "pointerup" && isDrag) zoom(timeAt((from + to) / 2), Math.abs(timeAt(to) - timeAt(from)));
  else drawTimeline();
  if (event.type === "pointerup" && !isDrag) showTip(event);
};
// A finger leaves as soon as it lifts, so its tip stays until the next touch or scroll.
canvas.onpointerleave = (/** @type {PointerEvent} */ event) => {
  if (event.pointerType !== "touch") tip.hidden = true;
};
for (const name of ["pointerdown", "scroll"]) addEventListener(name, () => tip.hidden = true, true);

// The plain wheel pans too, once zoomed in, unless there are lanes for it to scroll.
canvas.onwheel = (/** @type {WheelEvent} */ event) => {
  const perPixel = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  const pixels = (isSideways ? event.deltaX : event.deltaY) * perPixel;
  const pans = isSideways || event.shiftKey || scroller.scrollHeight <= scroller.clientHeight;
  if (event.ctrlKey) {
    const factor = 2 ** (pixels / 200);
    move(((event.offsetX - view.left) / view.width - 0.5) * (1 - factor), factor);
  } else if (pans && view.length < run.recorded) {
    move(pixels / view.width);
  } else {
    return;
  }
  event.preventDefault();
};

/** @type {[button: string, keys: string[], action: () => void][]} */
const MOVES = [
  ["earlier", ["ArrowLeft"], () => move(-0.25)],
  ["later", ["ArrowRight"], () => move(0.25)],
  ["zoom-in", ["+", "="], () => move(0, 0.5)],
  ["zoom-out", ["-"], () => move(0, 2)],
  ["zoom-all", ["0"], () => zoom(0, run.recorded)],
];
for (const [button, , action] of MOVES) byId(button).onclick = action;
/** @type {HTMLElement} */ (scroller.parentElement).onkeydown = (event) => {
  const action = MOVES.find(([, keys]) => keys.includes(event.key))?.[2];
  if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
};
