// Starts the page.
import { viewOf } from "./address.js";
import { control } from "./controls.js";
import { element, elements, say } from "./dom.js";
import { Latest } from "./latest.js";
import { listed } from "./vector.js";
import { Viewer } from "./viewer.js";
import { Volume } from "./volume.js";

/** @param {import("./volume.js").Info} info */
function introduce({ name, size, type, spacing, unit }) {
  const voxel = `${listed(spacing, 3).replace(/,/g, " × ")} ${unit}`;
  document.title = `${name} · cap-slice`;
  element("name").textContent = name;
  element("facts").textContent = [size.join(" × "), type === "rgb" ? "RGB" : type, ...unit ? [voxel] : []].join(" · ");
}

/**
 * Starts afresh with the volume that the server now has. The view is kept only if that looks like the same one.
 * @param {import("./volume.js").Info} old
 */
function takeUpNewVolume(old) {
  requests.want(`info?after=${old.id}`, async (response) => {
    const [before, after] = [old, await response.json()].map((info) => JSON.stringify({ ...info, id: "" }));
    if (before !== after) history.replaceState(null, "", location.pathname + location.search);
    location.reload();
  });
}

/** @param {import("./volume.js").Info} info */
function start(info) {
  const volume = new Volume(info);
  const viewer = new Viewer(volume, () => takeUpNewVolume(info));
  introduce(info);
  volume.planes.forEach(({ name }, index) => {
    viewer.fixed[index].title.textContent = elements("[data-snap]")[index].textContent = name;
  });
  control(viewer);

  viewer.rest();
  addEventListener("hashchange", () => {
    viewer.view = viewOf(location.hash, volume);
    viewer.rest();
  });
  new ResizeObserver(() => viewer.moved()).observe(element("oblique"));
}

/** @type {Latest} */
const requests = new Latest(() => {
  say(element("problem"), requests.problem);
  element("waiting").hidden = !requests.slow || requests.problem !== "";
});
requests.want("info", async (response) => start(await response.json()));
