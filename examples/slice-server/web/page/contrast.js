// The window of values that runs from one end of a ramp to the other: dragging it, and typing it.
import { elements, say } from "./dom.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/**
 * Why a window cannot be used, or "".
 * @param {number[]} window
 */
export function windowFault([low, high]) {
  if (!(Math.max(-low, high) < 1e39)) return "The numbers are too large.";
  if (!(low < high)) return `The low end, ${low}, must be below the high end, ${high}.`;
  return high - low > 1e-9 * Math.abs(high) ? "" : "The two ends are too close.";
}

/**
 * Dragging to the right raises the contrast, and dragging up the brightness. The ends keep the digits that matter.
 * @param {number[]} window
 * @param {number} dx in pixels
 * @param {number} dy
 */
export function draggedWindow([low, high], dx, dy) {
  const middle = (low + high) / 2 + (high - low) * dy / 400;
  const half = (high - low) / 2 * Math.exp(-dx / 300);
  const power = Math.floor(Math.log10(half)) - 3;
  return [middle - half, middle + half].map((end) => Number(`${Math.round(end / 10 ** power)}e${power}`));
}

/** Two boxes that are taken together, so that either end may be typed first. */
export class WindowBoxes {
  /**
   * @param {HTMLElement} group
   * @param {(window: number[]) => void} onChange
   */
  constructor(group, onChange) {
    this.boxes = /** @type {HTMLInputElement[]} */ (elements("input", group));
    this.reason = elements(".reason", group)[0];
    /** @type {number[]} */
    this.inUse = [];
    group.addEventListener("change", () => {
      const texts = this.boxes.map((box) => box.value.trim().replace(/−/g, "-"));
      const wrong = texts.find((text) => !NUMBER.test(text));
      const fault = wrong === undefined ? windowFault(texts.map(Number)) : `“${wrong}” is not a number.`;
      this.complain(fault && `${fault} The window is still ${this.inUse.join(" to ")}.`);
      if (!fault) onChange(this.inUse = texts.map(Number));
    });
    group.addEventListener("input", () => this.widen());
    group.addEventListener("keydown", (event) => event.key === "Escape" && this.fill());
  }

  /**
   * Leaves what is being typed alone, unless the window has changed by other means.
   * @param {number[]} window
   */
  show(window) {
    if (window === this.inUse) return;
    this.inUse = window;
    this.fill();
  }

  fill() {
    this.boxes.forEach((box, end) => box.value = String(this.inUse[end]));
    this.complain("");
    this.widen();
  }

  widen() {
    for (const box of this.boxes) box.style.setProperty("--digits", String(box.value.length));
  }

  /** @param {string} reason */
  complain(reason) {
    say(this.reason, reason);
    for (const box of this.boxes) box.setAttribute("aria-invalid", String(reason !== ""));
  }
}
