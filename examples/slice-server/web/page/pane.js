// One slice on the screen: fetches its picture, and draws that with the marks over it.
import { Latest } from "./latest.js";
import { Surface } from "./surface.js";
import { add, clamp, dot, listed, scale, subtract } from "./vector.js";
import { normalOf } from "./volume.js";

/** @typedef {import("./vector.js").Vector} Vector */
/** @typedef {import("./surface.js").Point} Point */
/**
 * A plane as it is laid on the screen; `pixel` is the world's distance for one pixel.
 * @typedef {{centre: Vector, right: Vector, down: Vector, pixel: number}} Frame
 */
/** @typedef {{bitmap: ImageBitmap, frame: Frame, stillUrl: string}} Picture */

/** The rim that is kept for the letters. */
const MARGIN_PIXELS = 26;
const MOST_PIXELS = { moving: 0.8e6, resting: 6e6, along: 8192 };
/** The server takes 9 bytes for each pixel, and 4 more for each overlay. */
const MOST_SERVER_BYTES = 150e6;

/**
 * What a slice shows, wherever it lies.
 * @param {import("./view.js").View} view
 */
function styleParameters({ volume: { info }, window, time, smooth, overlays }) {
  return [
    `id=${info.id}`, `sampling=${smooth ? "area" : "area-nearest"}`,
    ...String(window) === String(info.window) ? [] : [`window=${listed(window, 15)}`], ...time ? [`time=${time}`] : [],
    ...overlays.flatMap((style, index) => [
      `colours${index + 1}=${style.colours}`, `window${index + 1}=${listed(style.window, 15)}`,
      `opacity${index + 1}=${style.shown ? style.opacity : 0}`,
    ]),
  ].join("&");
}

/**
 * The longest of 1, 2 and 5 times a power of ten that is within a length.
 * @param {number} most
 */
function roundLength(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((digit) => digit * power <= most) ?? 1);
}

export class Pane extends Surface {
  /**
   * @param {HTMLElement} element
   * @param {import("./volume.js").Volume} volume
   * @param {() => void} onSettled
   */
  constructor(element, volume, onSettled) {
    super(/** @type {HTMLCanvasElement} */ (element.querySelector("canvas")));
    this.title = /** @type {HTMLElement} */ (element.querySelector("h2"));
    this.colour = getComputedStyle(element).getPropertyValue("--plane").trim();
    this.volume = volume;
    this.requests = new Latest(onSettled);
    /** @type {Frame} */
    this.frame = { ...volume.planes[0], centre: volume.middle, pixel: 1 };
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** The address of what is wanted, at full quality. */
    this.stillUrl = "";
  }

  /** @param {Vector} point */
  project(point) {
    const { centre, right, down, pixel } = this.frame;
    return [right, down].map((axis) => dot(subtract(point, centre), axis) / pixel);
  }

  /** @param {Point} point */
  unproject([x, y]) {
    const { centre, right, down, pixel } = this.frame;
    return add(add(centre, right, x * pixel), down, y * pixel);
  }

  /**
   * @param {import("./view.js").View} view
   * @param {boolean} moving
   */
  describe(view, moving) {
    const { width, height, volume } = this;
    const most =
      Math.min(moving ? MOST_PIXELS.moving : MOST_PIXELS.resting, MOST_SERVER_BYTES / (9 + 4 * view.overlays.length));
    const density =
      Math.min(devicePixelRatio, Math.sqrt(most / width / height), MOST_PIXELS.along / Math.max(width, height));
    const frame = { ...this.frame, pixel: this.frame.pixel / density };
    const exact = (/** @type {Vector} */ voxels) => listed(voxels.map((value) => Number(value.toFixed(10))), 12);
    const [right, down] =
      [frame.right, frame.down].map((axis) => exact(volume.stepInVoxels(scale(axis, frame.pixel))));
    const size = [width, height].map((pixels) => Math.max(Math.round(pixels * density), 1)).join("x");
    const outline = clamp(Math.round(1.4 * density), 1, 8);
    const url = `slice.${moving ? "jpg" : "png"}?center=${exact(volume.toVoxel(frame.centre))}&right=${right}` +
      `&down=${down}&size=${size}&outline=${outline}&${styleParameters(view)}`;
    return { url, frame };
  }

  /**
   * Asks for a JPEG while the view moves and a PNG once it rests. A pane that has not changed asks for nothing.
   * @param {Frame} wanted
   * @param {import("./view.js").View} view
   * @param {boolean} moving
   */
  show(wanted, view, moving) {
    this.frame = wanted;
    const still = this.describe(view, false);
    if (moving && still.url === this.stillUrl) return;
    this.stillUrl = still.url;
    const { url, frame } = moving ? this.describe(view, true) : still;
    this.requests.want(url, async (response) => {
      const bitmap = await createImageBitmap(await response.blob());
      this.picture?.bitmap.close();
      this.picture = { bitmap, frame, stillUrl: still.url };
    });
  }

  /**
   * The last picture follows a pan or zoom at once. Being of another place, it fades when the next is slow to come,
   * and goes after a failure.
   * @param {Vector} crosshair
   * @param {Pane[]} others whose planes are marked, in their colours
   */
  draw(crosshair, others) {
    this.clear();
    this.drawPicture(this.context, (point) => this.project(point));
    this.context.save();
    this.context.beginPath();
    const [width, height] = [this.width - 2 * MARGIN_PIXELS, this.height - 2 * MARGIN_PIXELS];
    this.context.rect(-width / 2, -height / 2, width, height);
    this.context.clip();
    for (const other of others) this.drawCrossing(this.project(crosshair), other);
    this.context.restore();
    this.drawLetters();
    if (this.width > 180 && this.height > 100) this.drawScaleBar();
  }

  /**
   * Draws the picture where a parallel projection of the world puts it.
   * @param {CanvasRenderingContext2D} context
   * @param {(point: Vector) => Point} project
   */
  drawPicture(context, project) {
    if (!this.picture || this.requests.problem) return;
    const { bitmap, frame, stillUrl } = this.picture;
    const [x, y] = project(frame.centre);
    const [[a, b], [c, d]] = [frame.right, frame.down].map((axis) => project(add(frame.centre, axis, frame.pixel)));
    context.save();
    context.globalAlpha = this.requests.slow && stillUrl !== this.stillUrl ? 0.25 : 1;
    context.transform(a - x, b - y, c - x, d - y, x, y);
    context.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
    context.restore();
  }

  /**
   * The line where another pane's plane crosses this one, with a gap that leaves the point itself in sight.
   * @param {Point} crosshair
   * @param {Pane} other
   */
  drawCrossing([x, y], other) {
    const normal = normalOf(other.frame);
    const [dx, dy] = [-dot(normal, this.frame.down), dot(normal, this.frame.right)];
    const slant = Math.hypot(dx, dy);
    if (slant < 0.02) return;
    const reach = this.width + this.height + Math.hypot(x, y);
    for (const side of [-1 / slant, 1 / slant]) {
      this.line([8, reach].map((along) => [x + side * along * dx, y + side * along * dy]), `${other.colour}b0`);
    }
  }

  drawLetters() {
    const { right, down } = this.frame;
    const [x, y] = [this.width / 2 - 9, this.height / 2 - 14];
    const size = this.width > 480 ? 14 : 11;
    this.label(this.volume.letters(right), [x, 0], "right", size);
    this.label(this.volume.letters(scale(right, -1)), [-x, 0], "left", size);
    this.label(this.volume.letters(down), [0, y], "center", size);
    if (this.width > 180) this.label(this.volume.letters(scale(down, -1)), [0, -y], "center", size);
  }

  drawScaleBar() {
    const distance = roundLength(Math.min(this.width / 4, 140) * this.frame.pixel);
    const [left, y] = [14 - this.width / 2, this.height / 2 - 12];
    const end = left + distance / this.frame.pixel;
    const bar = [[left, y - 4], [left, y], [end, y], [end, y - 4]];
    this.line(bar, "#000b", 3.5);
    this.line(bar, "#c4cedc", 1.5);
    const { unit, spacing } = this.volume.info;
    const [amount, name] = unit && distance < 1 ? [distance * 1000, "µm"] : [distance, unit];
    const unitless = spacing.every((step) => step === 1) ? "voxels" : "units";
    this.label(`${listed([amount], 3)} ${name ?? unitless}`, [left, y - 14], "left", 11);
  }
}
