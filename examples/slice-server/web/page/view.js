// What the user is looking at, and every way to change it. The plane always passes through the crosshair.
import { windowFault } from "./contrast.js";
import { add, clamp, dot, rotate, subtract, unit } from "./vector.js";
import { normalOf } from "./volume.js";

/** @typedef {import("./vector.js").Vector} Vector */

export class View {
  /** @param {import("./volume.js").Volume} volume */
  constructor(volume) {
    this.volume = volume;
    this.crosshair = volume.toWorld(volume.info.size.map((count) => Math.floor(count / 2)));
    this.right = volume.firstPlane.right;
    this.down = volume.firstPlane.down;
    /** From the crosshair to the middle of the picture, along `right` and `down`. */
    this.offset = [0, 0];
    this.zoom = 1;
    const { type, window, contrast, overlays } = volume.info;
    this.window = type === "uint8" || type === "rgb" ? window : contrast;
    this.time = 0;
    this.overlays =
      overlays.map((each) => ({ shown: true, colours: each.colours, window: each.window, opacity: each.opacity }));
    this.smooth = true;
    this.fit();
  }

  get centre() {
    return add(add(this.crosshair, this.right, this.offset[0]), this.down, this.offset[1]);
  }

  /** The plane's distance from the middle of the volume. */
  get depth() {
    return dot(subtract(this.crosshair, this.volume.middle), normalOf(this));
  }

  /**
   * Slides the picture so that its middle is as near to a point as the plane allows.
   * @param {Vector} point
   */
  centreOn(point) {
    const [reach, away] = [this.volume.diameter, subtract(point, this.crosshair)];
    this.offset = [this.right, this.down].map((axis) => clamp(dot(away, axis), -reach, reach));
  }

  fit() {
    this.zoom = 1;
    this.centreOn(this.volume.middle);
  }

  /**
   * Moves the crosshair while the picture stays where it is.
   * @param {Vector} point
   */
  place(point) {
    const centre = this.centre;
    this.crosshair = point;
    this.centreOn(centre);
  }

  /**
   * Moves the crosshair in one direction alone, as far as any voxel lies. It may leave the volume on the way: were it
   * kept inside, it would slide along the walls, and not come back by the same road.
   * @param {Vector} direction
   * @param {number} distance
   */
  slide(direction, distance) {
    const now = dot(subtract(this.crosshair, this.volume.middle), direction);
    const reach = Math.max(this.volume.reach(direction, 0), Math.abs(now));
    this.place(add(this.crosshair, direction, clamp(now + distance, -reach, reach) - now));
  }

  /**
   * @param {Vector} direction
   * @param {number} voxels
   */
  step(direction, voxels) {
    this.slide(direction, voxels * this.volume.voxelAlong(direction));
  }

  /**
   * Moves the crosshair towards a point, within a plane.
   * @param {Vector} point
   * @param {import("./volume.js").Axes} axes
   */
  aim(point, { right, down }) {
    for (const axis of [right, down]) this.slide(axis, dot(subtract(point, this.crosshair), axis));
  }

  /**
   * Turns the plane about the crosshair.
   * @param {Vector} axis
   * @param {number} radians
   */
  turn(axis, radians) {
    this.orient(rotate(this.right, axis, radians), rotate(this.down, axis, radians));
  }

  /**
   * Rolls the volume as if it were a ball under the hand.
   * @param {number} across in radians
   * @param {number} downward in radians
   */
  tilt(across, downward) {
    this.turn(this.down, across);
    this.turn(this.right, -downward);
  }

  /**
   * @param {Vector} right
   * @param {Vector} down which is made square to `right`
   */
  orient(right, down) {
    this.right = unit(right);
    this.down = unit(add(down, this.right, -dot(down, this.right)));
  }

  /** @param {number} index among the volume's planes */
  snap(index) {
    const { right, down } = this.volume.planes[index];
    this.orient(right, down);
    this.centreOn(this.zoom > 1 ? this.crosshair : this.volume.middle);
  }

  /**
   * @param {number} factor
   * @param {Vector} fixed the point that stays where it is on the screen
   */
  magnify(factor, fixed = this.crosshair) {
    const zoom = clamp(this.zoom * factor, 0.25, Math.max(...this.volume.info.size, 16) / 4);
    this.centreOn(add(fixed, subtract(this.centre, fixed), this.zoom / zoom));
    this.zoom = zoom;
  }

  /**
   * Ignores a window that cannot be used.
   * @param {number[]} window
   */
  setWindow(window) {
    if (!windowFault(window)) this.window = window;
  }

  /** @param {number} time */
  setTime(time) {
    this.time = clamp(Math.round(time), 0, this.volume.info.times - 1);
  }
}
