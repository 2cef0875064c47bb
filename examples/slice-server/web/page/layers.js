// The row of an overlay: its switch, its value at the crosshair, its legend and its controls.
import { WindowBoxes } from "./contrast.js";
import { element, elements } from "./dom.js";

/** @typedef {number | string | null} Value A string is NaN or an infinity, and null lies outside. */

export class OverlayRow {
  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {number} index
   */
  constructor(viewer, index) {
    const template = /** @type {HTMLTemplateElement} */ (element("overlay"));
    const row = /** @type {HTMLElement} */ (elements(".overlay", template.content)[0].cloneNode(true));
    const part = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (elements(`.${name}`, row)[0]);
    const { overlays, colour_maps: maps } = viewer.volume.info;
    this.part = part;
    this.maps = maps;
    row.setAttribute("aria-label", part("name").title = part("name").textContent = overlays[index].name);
    part("colours").append(...Object.keys(maps).map((name) => new Option(name)));
    element("overlays").append(row);

    const change = (/** @type {object} */ settings) => {
      Object.assign(viewer.view.overlays[index], settings);
      viewer.moved();
    };
    this.boxes = new WindowBoxes(part("ends"), (window) => change({ window }));
    part("shown").addEventListener("change", () => change({ shown: part("shown").checked }));
    part("colours").addEventListener("change", () => change({ colours: part("colours").value }));
    part("opacity").addEventListener("input", () => change({ opacity: part("opacity").valueAsNumber }));
  }

  /**
   * The legend of labels is the colour of the one at the crosshair.
   * @param {import("./view.js").View["overlays"][0]} style
   * @param {Value} value
   */
  show({ shown, colours, window, opacity }, value) {
    const { part } = this;
    const [stops, areLabels] = [this.maps[colours], colours === "labels"];
    part("shown").checked = shown;
    part("colours").value = colours;
    part("opacity").valueAsNumber = opacity;
    part("value").textContent = String(value ?? "none");
    part("ends").hidden = areLabels;
    part("ramp").style.background = `linear-gradient(90deg, ${stops})`;
    part("key").hidden = !areLabels;
    part("key").style.setProperty("--label", typeof value === "number" && value
      ? stops[(Math.round(value) % stops.length + 2 * stops.length - 1) % stops.length] : "transparent");
    this.boxes.show(window);
  }
}
