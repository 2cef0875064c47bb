// What each key does. All that the mouse can do is here.
import { draggedWindow } from "./contrast.js";
import { element } from "./dom.js";
import { add, dot, subtract } from "./vector.js";
import { normalOf } from "./volume.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

const RADIANS = 5 * Math.PI / 180;
const PIXELS = 24;

/** @type {Record<string, number[] | undefined>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

const help = () => /** @type {HTMLDialogElement} */ (element("help"));

/**
 * An arrow is a short drag.
 * @param {Viewer} viewer
 * @param {number[]} direction
 * @param {KeyboardEvent} event
 */
function pressArrow({ view, oblique, locator, tool }, [dx, dy], event) {
  if (event.target === locator.canvas) locator.orbit(dx * PIXELS / 2, dy * PIXELS / 2);
  else if (event.shiftKey || tool === "pan") view.centreOn(oblique.unproject([-dx * PIXELS, -dy * PIXELS]));
  else if (tool === "rotate") view.tilt(dx * RADIANS, dy * RADIANS);
  else view.setWindow(draggedWindow(view.window, dx * PIXELS, dy * PIXELS));
}

/**
 * The picture follows, so that the crosshair stays in sight.
 * @param {Viewer} viewer
 * @param {"right" | "down"} axis
 * @param {number} voxels
 */
function moveCrosshair({ view, oblique }, axis, voxels) {
  view.step(view[axis], voxels);
  const half = ((axis === "right" ? oblique.width : oblique.height) / 2 - PIXELS) * oblique.frame.pixel;
  const away = dot(subtract(view.crosshair, view.centre), view[axis]);
  if (Math.abs(away) > half) view.centreOn(add(view.centre, view[axis], away - Math.sign(away) * half));
}

/** @param {import("./view.js").View} view */
function switchOverlays({ overlays }) {
  const shown = !overlays.some((style) => style.shown);
  for (const style of overlays) style.shown = shown;
}

/**
 * @param {Viewer} viewer
 * @returns {Record<string, (steps?: number) => unknown>} by the key's name in lower case
 */
export function keyActions(viewer) {
  const toggleHelp = () => help().open ? help().close() : help().showModal();
  return {
    "1": () => viewer.view.snap(0),
    "2": () => viewer.view.snap(1),
    "3": () => viewer.view.snap(2),
    "0": () => viewer.reset(),
    "pageup": (steps = 1) => viewer.view.step(normalOf(viewer.view), -steps),
    "pagedown": (steps = 1) => viewer.view.step(normalOf(viewer.view), steps),
    "i": (steps = 1) => moveCrosshair(viewer, "down", -steps),
    "j": (steps = 1) => moveCrosshair(viewer, "right", -steps),
    "k": (steps = 1) => moveCrosshair(viewer, "down", steps),
    "l": (steps = 1) => moveCrosshair(viewer, "right", steps),
    "q": () => viewer.view.turn(normalOf(viewer.view), RADIANS),
    "e": () => viewer.view.turn(normalOf(viewer.view), -RADIANS),
    ",": () => viewer.view.setTime(viewer.view.time - 1),
    ".": () => viewer.view.setTime(viewer.view.time + 1),
    "+": () => viewer.view.magnify(1.25),
    "=": () => viewer.view.magnify(1.25),
    "-": () => viewer.view.magnify(0.8),
    "f": () => viewer.view.fit(),
    "r": () => viewer.tool = "rotate",
    "p": () => viewer.tool = "pan",
    "c": () => viewer.tool = "contrast",
    "a": () => viewer.view.setWindow([...viewer.volume.info.contrast]),
    "n": () => viewer.view.smooth = !viewer.view.smooth,
    "o": () => switchOverlays(viewer.view),
    "s": () => viewer.save(),
    "x": () => viewer.showsCrosshair = !viewer.showsCrosshair,
    "?": toggleHelp,
    "h": toggleHelp,
  };
}

/** @param {KeyboardEvent} event */
function belongsElsewhere({ target, key, ctrlKey, metaKey, altKey }) {
  const field = target instanceof HTMLInputElement || target instanceof HTMLSelectElement ? target.type : "";
  if (ctrlKey || metaKey || altKey) return true;
  if (help().open) return !"?hH".includes(key);
  return field === "text" || field === "select-one" || (field === "range" && key.length > 1);
}

/** @param {Viewer} viewer */
export function watchKeys(viewer) {
  const actions = keyActions(viewer);
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const arrow = ARROWS[key];
    if (!(arrow || actions[key]) || belongsElsewhere(event)) return;
    event.preventDefault();
    if (arrow) pressArrow(viewer, arrow, event);
    else actions[key](event.shiftKey ? 10 : 1);
    viewer.moved();
    if (!event.repeat) viewer.remember();
  });
}
