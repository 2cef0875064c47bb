// The small 3D view: the volume's box, with the slice where it lies in it. Dragging walks round the box.
import { Surface } from "./surface.js";
import { add, clamp, dot, scale, subtract } from "./vector.js";
import { EDGES } from "./volume.js";

/** @typedef {import("./vector.js").Vector} Vector */

export class Locator extends Surface {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./volume.js").Volume} volume
   */
  constructor(canvas, volume) {
    super(canvas);
    this.volume = volume;
    this.azimuth = 0.55;
    this.elevation = 0.5;
  }

  /**
   * @param {number} dx in pixels
   * @param {number} dy
   */
  orbit(dx, dy) {
    this.azimuth -= dx / 60;
    this.elevation = clamp(this.elevation + dy / 60, -1.5, 1.5);
  }

  /** @param {Vector} point */
  project(point) {
    const [sin, cos, rise] = [Math.sin(this.azimuth), Math.cos(this.azimuth), Math.sin(this.elevation)];
    const from = scale(subtract(point, this.volume.middle), (this.width - 18) / this.volume.diameter);
    return [dot(from, [cos, sin, 0]), dot(from, [sin * rise, -cos * rise, -Math.cos(this.elevation)])];
  }

  /**
   * @param {import("./pane.js").Pane} pane
   * @param {Vector} crosshair
   */
  draw(pane, crosshair) {
    const { volume, context } = this;
    this.clear();
    const outline = volume.section(crosshair, pane.frame).map((corner) => this.project(corner));
    context.save();
    this.trace(outline);
    context.clip();
    pane.drawPicture(context, (point) => this.project(point));
    context.fillStyle = `${pane.colour}2c`;
    context.fill();
    context.restore();

    for (const edge of EDGES) this.line(edge.map((corner) => this.project(volume.corners[corner])), "#8f9bad80");
    this.line([...outline, ...outline.slice(0, 1)], pane.colour, 1.5);
    const [x, y] = this.project(crosshair);
    context.fillStyle = pane.colour;
    context.fillRect(x - 2, y - 2, 4, 4);
    /** @type {number[][]} A letter that would lie on another is left out. */
    const placed = [];
    for (const direction of [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]) {
      const outside = add(volume.middle, direction, 0.52 * volume.diameter);
      const at = this.project(outside);
      if (placed.every((other) => Math.hypot(...subtract(at, other)) > 17)) {
        placed.push(at);
        this.label(volume.letters(direction), at, "center", 10);
      }
    }
  }
}
