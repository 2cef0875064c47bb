// What each gesture, button and slider does.
import { draggedWindow } from "./contrast.js";
import { elements, input } from "./dom.js";
import { watchGestures } from "./gestures.js";
import { keyActions, watchKeys } from "./keys.js";
import { add, subtract } from "./vector.js";
import { normalOf } from "./volume.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */
/** @typedef {import("./surface.js").Point} Point */

/** @param {Viewer} viewer */
function controlOblique(viewer) {
  const pane = viewer.oblique;
  /** @type {(from: Point, to: Point) => void} */
  const pan = (from, to) =>
    viewer.view.centreOn(add(viewer.view.centre, subtract(pane.unproject(from), pane.unproject(to))));
  const roll = (/** @type {number} */ radians) => viewer.view.turn(normalOf(viewer.view), -radians);

  watchGestures(pane, {
    tap: (at) => viewer.volume.contains(pane.unproject(at)) && viewer.view.place(pane.unproject(at)),
    drag(from, to, event) {
      const { view } = viewer;
      const [dx, dy] = subtract(to, from);
      const tool = event.shiftKey || event.buttons > 1 ? "pan" : event.altKey ? "roll" : viewer.tool;
      const bearing = (/** @type {Point} */ at) => {
        const [x, y] = subtract(at, pane.project(view.crosshair));
        return Math.atan2(y, x);
      };
      if (tool === "pan") pan(from, to);
      else if (tool === "roll") roll(bearing(to) - bearing(from));
      else if (tool === "rotate") view.tilt(dx / 250, dy / 250);
      else view.setWindow(draggedWindow(view.window, dx, dy));
    },
    pinch(from, to, factor, radians) {
      pan(from, to);
      viewer.view.magnify(factor, pane.unproject(from));
      roll(radians);
    },
    step: (steps) => viewer.view.step(normalOf(viewer.view), steps),
  }, () => viewer.moved());
}

/** @param {Viewer} viewer */
function controlSmallViews(viewer) {
  for (const pane of viewer.fixed) {
    const place = (/** @type {Point} */ at) => {
      viewer.view.aim(pane.unproject(at), pane.frame);
      if (viewer.view.zoom > 1) viewer.view.centreOn(viewer.view.crosshair);
    };
    watchGestures(pane, {
      tap: place,
      drag: (_, to) => place(to),
      pinch: (_from, _to, factor) => viewer.view.magnify(factor),
      step: (steps) => viewer.view.step(normalOf(pane.frame), steps),
    }, () => viewer.moved());
  }
  watchGestures(viewer.locator, { drag: (from, to) => viewer.locator.orbit(to[0] - from[0], to[1] - from[1]) },
    () => viewer.redrawSoon());
}

/** @param {Viewer} viewer */
function controlButtons(viewer) {
  const actions = keyActions(viewer);
  for (const button of elements("[data-key], [data-snap], [data-tool]")) {
    const { key, snap, tool } = button.dataset;
    button.addEventListener("click", () => {
      if (key) actions[key]();
      if (snap) viewer.view.snap(Number(snap));
      if (tool) viewer.tool = tool;
      viewer.rest();
    });
  }
}

/** @param {Viewer} viewer */
function controlSliders(viewer) {
  input("depth").addEventListener("input", () => {
    viewer.view.slide(normalOf(viewer.view), input("depth").valueAsNumber - viewer.view.depth);
    viewer.moved();
  });
  input("time").addEventListener("input", () => {
    viewer.view.setTime(input("time").valueAsNumber);
    viewer.moved();
  });
}

/** @param {Viewer} viewer */
export function control(viewer) {
  controlOblique(viewer);
  controlSmallViews(viewer);
  controlButtons(viewer);
  controlSliders(viewer);
  watchKeys(viewer);
  for (const ending of ["keyup", "pointerup", "change"]) addEventListener(ending, () => viewer.remember());
}
