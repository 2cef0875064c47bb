// A view as the fragment of an address, and back.
import { windowFault } from "./contrast.js";
import { add, clamp, length, listed, subtract, unit } from "./vector.js";
import { View } from "./view.js";
import { normalOf } from "./volume.js";

const rounded = (/** @type {number[]} */ numbers) => listed(numbers.map((value) => Number(value.toFixed(6))), 12);

/** @param {View} view */
export function fragmentOf(view) {
  const overlays = view.overlays.flatMap(({ shown, colours, window, opacity }, index) =>
    Object.entries({ shown: Number(shown), colours, window: listed(window, 15), opacity })
      .map(([name, value]) => `${name}${index + 1}=${value}`));
  return [
    `#at=${rounded(view.volume.toVoxel(view.crosshair))}`, `right=${rounded(view.right)}`, `down=${rounded(view.down)}`,
    `offset=${listed(view.offset, 6)}`, `zoom=${listed([view.zoom], 6)}`, `window=${listed(view.window, 15)}`,
    ...view.time ? [`time=${view.time}`] : [], ...view.smooth ? [] : ["sampling=nearest"], ...overlays,
  ].join("&");
}

/**
 * Takes whatever is sound.
 * @param {string} fragment
 * @param {import("./volume.js").Volume} volume
 */
export function viewOf(fragment, volume) {
  const view = new View(volume);
  const fields = new URLSearchParams(fragment.slice(1));
  const read = (/** @type {string} */ name, count = 1) => {
    const numbers = fields.get(name)?.split(",").map(parseFloat);
    return numbers?.length === count && numbers.every((value) => Math.abs(value) < 1e39) ? numbers : undefined;
  };
  const readWindow = (/** @type {string} */ name) => [read(name, 2)].find((window) => window && !windowFault(window));

  const [at, right, down, offset] = [read("at", 3), read("right", 3), read("down", 3), read("offset", 2)];
  if (at) {
    const away = subtract(volume.toWorld(at), volume.middle);
    view.crosshair = add(volume.middle, away, Math.min(1, volume.diameter / length(away)));
  }
  if (right && down && length(normalOf({ right: unit(right), down: unit(down) })) > 1e-3) view.orient(right, down);
  view.magnify(read("zoom")?.[0] ?? 1);
  if (offset) view.offset = offset;
  view.centreOn(offset ? view.centre : volume.middle);
  view.window = readWindow("window") ?? view.window;
  view.setTime(read("time")?.[0] ?? 0);
  view.smooth = fields.get("sampling") !== "nearest";
  view.overlays.forEach((style, index) => {
    const colours = fields.get(`colours${index + 1}`) ?? "";
    style.shown = fields.get(`shown${index + 1}`) !== "0";
    style.colours = Object.keys(volume.info.colour_maps).includes(colours) ? colours : style.colours;
    style.window = readWindow(`window${index + 1}`) ?? style.window;
    style.opacity = clamp(read(`opacity${index + 1}`)?.[0] ?? style.opacity, 0, 1);
  });
  return view;
}
