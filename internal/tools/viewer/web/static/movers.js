// Movers' paths and goals, and a ring round each agent that the user gives orders to.

import { colors } from "./colors.js";
import { Strokes } from "./strokes.js";
import { Vector3 } from "./vendor/three.bundle.js";

/** @import { Frame, MoversInfo } from "./protocol.js" */
/** @import { Stroke } from "./strokes.js" */

/** @type {MoversInfo} */
const none = { movers: [], sampled: 0, underWay: 0 };

export class Movers {
  strokes = new Strokes(3);
  info = none;
  /** By faction. @type {string[]} */
  colors = [];

  clear() {
    this.info = none;
    this.strokes.set([]);
  }

  /**
   * @param {Frame} frame
   * @param {MoversInfo} info
   */
  update(frame, info) {
    this.info = info;
    const numbers = frame.array("movers", Float32Array);
    let read = 0;
    const next = () => new Vector3().fromArray(numbers, 3 * read++);
    const strokes = info.movers.map(({ faction, state, chosen, points: count, goal }) => {
      const [points, color] = [Array.from({ length: count }, next), chosen ? colors.chosen : (this.colors[faction] ?? colors.pin)];
      /** @type {Stroke[]} */
      const its = chosen ? [{ points: points.slice(0, 1), color, width: 15, hollow: true }] : [];
      if (count > 1) its.push({ points, color, width: chosen ? 1.6 : 1.2, opacity: 0.75 });
      if (goal) its.push({ points: [next()], color: state === "blocked" ? colors.walk : color, width: chosen ? 12 : 8, hollow: true });
      return its;
    });
    this.strokes.set(strokes.reverse().flat()); // the chosen come first, and go on top
  }
}
