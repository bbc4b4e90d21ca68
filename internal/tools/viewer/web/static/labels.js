// The labels over the scene. Each stands on a stem, which grows until its label covers no other.

import { make, same } from "./dom.js";

/** @import { Vector3 } from "./vendor/three.bundle.js" */

/** @typedef {{at: Vector3, text: string, color: string}} Label  Pinned to a point of the scene. */

const [shortestStem, gap] = [9, 2];

export class Labels {
  /** @type {Label[]} */
  #labels = [];
  /** @type {{node: HTMLElement, stem: HTMLElement, width: number, height: number}[]} */
  #parts = [];
  #layer;

  /** @param {HTMLElement} layer */
  constructor(layer) {
    this.#layer = layer;
  }

  /**
   * Reports whether they differ from the last, and so need placing.
   * @param {Label[]} labels  Earlier ones keep their places.
   */
  set(labels) {
    if (same(labels, this.#labels)) return false;
    this.#labels = labels;
    const parts = labels.map(({ text, color }) => {
      const [node, stem] = [make("span", "", text), make("i", "")];
      node.style.color = stem.style.color = color;
      return { node, stem };
    });
    this.#layer.replaceChildren(...parts.map(({ stem }) => stem), ...parts.map(({ node }) => node));
    this.#parts = parts.map((part) => ({ ...part, width: part.node.offsetWidth, height: part.node.offsetHeight }));
    return true;
  }

  /** @param {(point: Vector3) => Vector3} toScreen  Gives pixels, and a depth that is in view from -1 to 1. */
  place(toScreen) {
    /** @type {{left: number, right: number, top: number, bottom: number}[]} */
    const taken = [];
    this.#labels.forEach((label, i) => {
      const { node, stem, width, height } = this.#parts[i];
      const at = toScreen(label.at.clone());
      node.hidden = stem.hidden = Math.abs(at.z) > 1;
      if (node.hidden) return;
      const [x, y] = [Math.round(at.x), Math.round(at.y)];
      const left = Math.round(x - width / 2);
      let bottom = y - shortestStem;
      const inLine = taken.filter((other) => other.left < left + width + gap && left < other.right + gap);
      for (const other of inLine.sort((a, b) => b.bottom - a.bottom)) {
        if (other.top < bottom + gap && bottom - height < other.bottom + gap) bottom = other.top - gap;
      }
      taken.push({ left, right: left + width, top: bottom - height, bottom });
      node.style.transform = `translate(${left}px, ${bottom - height}px)`;
      Object.assign(stem.style, { transform: `translate(${x}px, ${bottom}px)`, height: `${y - bottom}px` });
    });
  }
}
