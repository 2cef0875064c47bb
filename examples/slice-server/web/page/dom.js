// Finds the page's elements.

export const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (element(id));

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
export const elements = (selector, within = document) => Array.from(within.querySelectorAll(selector));

/** @type {(target: HTMLElement, text: string) => void} */
export const say = (target, text) => {
  // An alert is read out each time that it is set.
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
};
