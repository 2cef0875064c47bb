// Keeps the panes, the readouts and the address in step with the view.
import { fragmentOf, viewOf } from "./address.js";
import { element, elements, say } from "./dom.js";
import { SILENCE } from "./latest.js";
import { Locator } from "./locator.js";
import { Pane } from "./pane.js";
import { Readouts } from "./readouts.js";
import { add, dot, subtract } from "./vector.js";
import { View } from "./view.js";
import { normalOf } from "./volume.js";

const MILLISECONDS = { rest: 160, save: 8000, notice: 15000 };

export class Viewer {
  /**
   * @param {import("./volume.js").Volume} volume
   * @param {() => void} onOutdated called, perhaps often, once the server shows another volume
   */
  constructor(volume, onOutdated) {
    const redraw = () => this.redrawSoon();
    this.volume = volume;
    this.onOutdated = onOutdated;
    this.view = viewOf(location.hash, volume);
    this.oblique = new Pane(element("oblique"), volume, redraw);
    this.fixed = ["axial", "coronal", "sagittal"].map((id) => new Pane(element(id), volume, redraw));
    this.panes = [this.oblique, ...this.fixed];
    this.locator = new Locator(/** @type {HTMLCanvasElement} */ (element("locator")), volume);
    /** @type {Readouts} */
    this.readouts = new Readouts(this);
    this.tool = "rotate";
    this.showsCrosshair = true;
    this.saving = false;
    this.restTimer = 0;
    this.noticeTimer = 0;
    this.drawing = 0;
  }

  /** Follows a change that more are likely to follow. */
  moved() {
    this.request(true);
    this.restTimer = setTimeout(() => this.rest(), MILLISECONDS.rest);
  }

  rest() {
    this.request(false);
    this.remember();
  }

  /** Not at every movement: browsers limit how often an address may change. */
  remember() {
    const fragment = fragmentOf(this.view);
    if (fragment !== location.hash) history.replaceState(null, "", fragment);
  }

  /** Back returns to the view before. */
  reset() {
    this.remember();
    this.view = new View(this.volume);
    if (fragmentOf(this.view) !== location.hash) history.pushState(null, "", fragmentOf(this.view));
  }

  async save() {
    if (this.saving) return;
    this.saving = true;
    this.notify("");
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), MILLISECONDS.save);
    try {
      const response = await fetch(this.oblique.stillUrl, { signal: patience.signal });
      clearTimeout(timer);
      if (response.ok) {
        const href = URL.createObjectURL(await response.blob());
        Object.assign(document.createElement("a"), { href, download: "slice.png" }).click();
        setTimeout(() => URL.revokeObjectURL(href), MILLISECONDS.notice);
      } else {
        this.notify(`The slice was not saved: ${await response.text()}`);
      }
    } catch {
      this.notify(`The slice was not saved. ${SILENCE}`);
    }
    this.saving = false;
    this.redrawSoon();
  }

  /** @param {string} text */
  notify(text) {
    clearTimeout(this.noticeTimer);
    say(element("notice"), text);
    this.noticeTimer = setTimeout(() => say(element("notice"), ""), MILLISECONDS.notice);
  }

  /** @param {boolean} moving */
  request(moving) {
    const { view, volume, oblique } = this;
    clearTimeout(this.restTimer);
    this.restTimer = 0;
    document.body.setAttribute("aria-busy", "true");

    // One scale for every angle, so that the picture does not swell and shrink as it turns.
    const pixel = Math.max(...volume.planes.map((axes) => volume.fit(axes, oblique.width, oblique.height))) / view.zoom;
    oblique.show({ centre: view.centre, right: view.right, down: view.down, pixel }, view, moving);
    this.fixed.forEach((pane, index) => {
      const axes = volume.planes[index];
      const centre = add(volume.middle, normalOf(axes), dot(subtract(view.crosshair, volume.middle), normalOf(axes)));
      pane.show({ ...axes, centre, pixel: volume.fit(axes, pane.width, pane.height) }, view, moving);
    });
    this.readouts.request(view);
    this.redrawSoon();
  }

  redrawSoon() {
    if (this.drawing) return;
    this.drawing = requestAnimationFrame(() => {
      this.drawing = 0;
      this.drawPanes();
      this.readouts.show(this.view);
      for (const button of elements("[data-tool]")) {
        button.setAttribute("aria-pressed", String(button.dataset.tool === this.tool));
      }
      this.showProgress();
    });
  }

  drawPanes() {
    const { crosshair } = this.view;
    const normal = normalOf(this.view);
    const degreesFrom = (/** @type {number} */ cosine) => Math.round(Math.acos(Math.min(cosine, 1)) * 180 / Math.PI);
    const plane = this.volume.nearestPlane(normal);
    const nearest = this.volume.planes.indexOf(plane);
    const isSnapped = !degreesFrom(Math.abs(dot(normal, normalOf(plane))));
    const tilt = degreesFrom(Math.abs(normal[2 - nearest]));
    this.oblique.title.textContent = tilt ? `${plane.name}, tilted ${tilt}°` : plane.name;

    this.oblique.draw(crosshair, this.showsCrosshair ? this.fixed.filter((_, index) => index !== nearest) : []);
    const marked = isSnapped ? this.fixed : this.panes;
    for (const pane of this.fixed) pane.draw(crosshair, this.showsCrosshair ? marked : []);
    this.locator.draw(this.oblique, crosshair);
    elements("[data-snap]").forEach((button, index) =>
      button.setAttribute("aria-pressed", String(isSnapped && index === nearest)));
  }

  showProgress() {
    const requests = [...this.panes, this.readouts].map((each) => each.requests);
    const outdated = requests.some((each) => each.outdated);
    const problem = outdated ? "" : requests.find((each) => each.problem)?.problem ?? "";
    say(element("problem"), problem);
    element("waiting").hidden = problem !== "" || !(outdated || this.saving || requests.some((each) => each.slow));
    document.body.setAttribute("aria-busy",
      String(outdated || this.restTimer !== 0 || requests.some((each) => each.busy)));
    if (outdated) this.onOutdated();
  }
}
