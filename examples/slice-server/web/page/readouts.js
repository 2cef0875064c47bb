// What stands below the pictures: the crosshair's place and values, the sliders and the windows.
import { WindowBoxes } from "./contrast.js";
import { element, elements, input } from "./dom.js";
import { Latest } from "./latest.js";
import { OverlayRow } from "./layers.js";
import { listed } from "./vector.js";
import { normalOf } from "./volume.js";

/** @typedef {import("./layers.js").Value} Value */
/** @typedef {import("./view.js").View} View */

/** @param {View} view */
function positionOf({ volume, crosshair }) {
  const decimals = Math.min(Math.max(1, Math.ceil(-Math.log10(Math.min(...volume.info.spacing)))), 9);
  const distances = crosshair.map((exact, axis) => {
    const distance = Number(exact.toFixed(decimals));
    const direction = [0, 1, 2].map((other) => other === axis ? Math.sign(distance) || 1 : 0);
    return (volume.info.oriented ? `${volume.letters(direction)} ` : "") + Math.abs(distance).toFixed(decimals);
  });
  return `${distances.join(", ")} ${volume.info.unit ?? ""}`;
}

/** @param {View} view */
const pointOf = ({ volume, crosshair }) => volume.toVoxel(crosshair).map((value) => Number(value.toFixed(6)));

export class Readouts {
  /** @param {import("./viewer.js").Viewer} viewer */
  constructor(viewer) {
    const { overlays, times, inverted } = viewer.volume.info;
    this.requests = new Latest(() => viewer.redrawSoon());
    /** @type {{value?: Value[] | null, overlays?: Value[]}} */
    this.answer = {};
    this.rows = overlays.map((_, index) => new OverlayRow(viewer, index));
    this.boxes = new WindowBoxes(element("ends"), (window) => {
      viewer.view.setWindow(window);
      viewer.rest();
    });
    element("ends").classList.toggle("inverted", inverted);
    element("clock").hidden = times === 1;
    input("time").max = String(times - 1);
  }

  /** @param {View} view */
  request(view) {
    this.requests.want(`value?at=${listed(pointOf(view), 13)}&time=${view.time}&id=${view.volume.info.id}`,
      async (response) => void (this.answer = await response.json()));
  }

  /** @param {View} view */
  show(view) {
    const { volume } = view;
    const doubt = this.requests.problem ? "unknown" : this.requests.slow || !this.requests.answered ? "…" : undefined;
    element("voxel").textContent = pointOf(view).map(Math.round).join(", ");
    element("position").textContent = positionOf(view);
    element("value").textContent = doubt ?? this.answer.value?.join(", ") ?? "none";
    this.rows.forEach((row, index) => row.show(view.overlays[index], doubt ?? this.answer.overlays?.[index] ?? null));

    const reach = volume.reach(normalOf(view), 0);
    Object.assign(input("depth"), { min: -reach, max: reach, value: view.depth });
    input("time").valueAsNumber = view.time;
    element("moment").textContent = `${view.time} of 0–${volume.info.times - 1}`;
    this.boxes.show(view.window);
    elements("[data-key=n]")[0].setAttribute("aria-pressed", String(view.smooth));
  }
}
