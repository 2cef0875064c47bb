// The volume's place in the world. The page thinks in the world, where distances are true and the axes point to the
// subject's right, front and top; only its requests are in voxels.
import { add, cross, dot, length, rotate, scale, subtract, unit } from "./vector.js";

/** @typedef {import("./vector.js").Vector} Vector */
/** @typedef {{right: Vector, down: Vector}} Axes */
/**
 * @typedef {object} Info What /info gives.
 * @property {string} id
 * @property {string} name
 * @property {Vector} size
 * @property {string} type
 * @property {number[]} window
 * @property {number[]} contrast
 * @property {boolean} inverted
 * @property {Vector} spacing
 * @property {number[][]} to_world
 * @property {boolean} oriented
 * @property {string | null} unit
 * @property {number} times
 * @property {number} start_time
 * @property {number} time_step
 * @property {{name: string, colours: string, window: number[], opacity: number}[]} overlays
 * @property {Record<string, string[]>} colour_maps
 */

const ANATOMICAL_LETTERS = [["R", "L"], ["A", "P"], ["S", "I"]];
const AXIS_LETTERS = [["+x", "−x"], ["−y", "+y"], ["−z", "+z"]];

/** The pairs of corners that an edge joins. Bit n of a corner's number is its side on axis n. */
export const EDGES = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((corner) =>
  [1, 2, 4].filter((bit) => !(corner & bit)).map((bit) => [corner, corner | bit]));

/** @type {(axes: Axes) => Vector} */
export const normalOf = (axes) => cross(axes.right, axes.down);

export class Volume {
  /** @param {Info} info */
  constructor(info) {
    this.info = info;
    this.origin = info.to_world.map((row) => row[3]);
    const [x, y, z] = [0, 1, 2].map((axis) => info.to_world.map((row) => row[axis]));
    this.inverse = [cross(y, z), cross(z, x), cross(x, y)].map((row) => scale(row, 1 / dot(x, cross(y, z))));
    this.corners = [0, 1, 2, 3, 4, 5, 6, 7].map((corner) =>
      this.toWorld(info.size.map((count, axis) => (corner >> axis & 1) * count - 0.5)));
    this.middle = this.toWorld(info.size.map((count) => (count - 1) / 2));
    this.diameter = 2 * Math.max(...this.corners.map((corner) => length(subtract(corner, this.middle))));

    // As neurologists look: the subject's right is on the right. A volume with no orientation is seen along its axes.
    this.planes = [
      { name: info.oriented ? "Axial" : "XY", right: [1, 0, 0], down: [0, -1, 0] },
      { name: info.oriented ? "Coronal" : "XZ", right: [1, 0, 0], down: [0, 0, -1] },
      { name: info.oriented ? "Sagittal" : "YZ", right: [0, -1, 0], down: [0, 0, -1] },
    ];
    const flat = info.size.lastIndexOf(1);
    const [a, b] = [x, y, z].filter((_, axis) => axis !== flat);
    this.firstPlane = flat < 0 ? this.planes[0] : this.turnPlanesTo(unit(cross(a, b)));
  }

  /**
   * A single section can be seen only in its own plane, so the nearest plane is turned to that, and the others with it.
   * @param {Vector} normal
   */
  turnPlanesTo(normal) {
    const plane = this.nearestPlane(normal);
    const turn = scale(cross(normalOf(plane), normal), Math.sign(dot(normalOf(plane), normal)));
    for (const each of length(turn) > 1e-12 ? this.planes : []) {
      [each.right, each.down] =
        [each.right, each.down].map((axis) => rotate(axis, unit(turn), Math.asin(length(turn))));
    }
    return plane;
  }

  /** @param {Vector} normal */
  nearestPlane(normal) {
    const facing = this.planes.map((axes) => Math.abs(dot(normalOf(axes), normal)));
    return this.planes[facing.indexOf(Math.max(...facing))];
  }

  /** @param {Vector} voxel */
  toWorld(voxel) {
    return add(this.origin, this.info.to_world.map((row) => dot(row, voxel)));
  }

  /** @param {Vector} point */
  toVoxel(point) {
    return this.stepInVoxels(subtract(point, this.origin));
  }

  /** @param {Vector} step */
  stepInVoxels(step) {
    return this.inverse.map((row) => dot(row, step));
  }

  /**
   * The distance in a direction that crosses one voxel.
   * @param {Vector} direction
   */
  voxelAlong(direction) {
    return 1 / length(this.stepInVoxels(direction));
  }

  /** @param {Vector} point */
  contains(point) {
    return this.toVoxel(point).every((value, axis) => value >= -0.5 && value < this.info.size[axis] - 0.5);
  }

  /**
   * How far the volume reaches from its middle in a direction.
   * @param {Vector} direction
   * @param {number} border in voxels, past the middles of the outer ones
   */
  reach(direction, border = 0.5) {
    return this.info.size.reduce((sum, count, axis) =>
      sum + ((count - 1) / 2 + border) * Math.abs(dot(direction, this.info.to_world.map((row) => row[axis]))), 0);
  }

  /**
   * The world's distance for each pixel that fits the whole volume in a picture.
   * @param {Axes} axes
   * @param {number} width
   * @param {number} height
   */
  fit(axes, width, height) {
    return 2.12 * Math.max(this.reach(axes.right) / width, this.reach(axes.down) / height);
  }

  /**
   * The letters for a direction, the strongest first: "R", "AS".
   * @param {Vector} direction
   */
  letters(direction) {
    const names = this.info.oriented ? ANATOMICAL_LETTERS : AXIS_LETTERS;
    return [0, 1, 2]
      .filter((axis) => Math.abs(direction[axis]) > 0.25)
      .sort((a, b) => Math.abs(direction[b]) - Math.abs(direction[a]))
      .map((axis) => names[axis][Number(direction[axis] < 0)])
      .join("");
  }

  /**
   * The corners, in order, of the polygon where a plane cuts the volume.
   * @param {Vector} point
   * @param {Axes} axes
   */
  section(point, axes) {
    const heights = this.corners.map((corner) => dot(subtract(corner, point), normalOf(axes)));
    const cuts = EDGES.filter(([a, b]) => heights[a] < 0 !== heights[b] < 0).map(([a, b]) =>
      add(this.corners[a], subtract(this.corners[b], this.corners[a]), heights[a] / (heights[a] - heights[b])));
    const inside = cuts.reduce((sum, cut) => add(sum, cut, 1 / cuts.length), [0, 0, 0]);
    const bearing = (/** @type {Vector} */ cut) => {
      const outward = unit(subtract(cut, inside));
      return Math.atan2(dot(outward, axes.down), dot(outward, axes.right));
    };
    return cuts.sort((a, b) => bearing(a) - bearing(b));
  }
}
