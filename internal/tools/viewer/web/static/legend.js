// The heat's scale and legend, and the key to everything else.

import { shapeOutlines } from "./agents.js";
import { colorFactions, colors, cool, warm } from "./colors.js";
import { element, fill, input, make, number, swatch } from "./dom.js";
import { shared } from "./materials.js";
import { linkKinds } from "./protocol.js";

/** @import { HeatInfo, WorldInfo } from "./protocol.js" */

/**
 * Returns the least round number that is not below a positive one.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * power >= 0.99 * value) ?? 10);
}

export class Legend {
  /** @type {HeatInfo | null} */
  #heat = null;
  /** The top of the automatic scale, or 0 while all the heat has been 0. */
  #top = 0;

  /**
   * Shows the scale for some heat, and reports whether the colours have changed.
   * The scale holds until the values have moved well away from it, so that a
   * colour goes on meaning the same.
   * @param {HeatInfo | null} heat  By default the last.
   */
  update(heat = this.#heat) {
    if (heat?.formula !== this.#heat?.formula) this.#top = 0;
    this.#heat = heat;
    element("legend").hidden = !heat?.formula;
    if (!heat?.formula) return false;
    if (heat.typical > 1.3 * this.#top || (heat.typical > 0 && heat.typical < 0.4 * this.#top)) this.#top = roundUp(heat.typical);
    const fixed = input("scale").valueAsNumber;
    const top = fixed > 0 ? fixed : this.#top || 1;

    const [below, above] = [heat.low < 0, heat.high > 0 || heat.low >= 0];
    const stops = [...(below ? cool.slice(1).reverse() : []), colors.ground, ...(above ? warm.slice(1) : [])];
    const [from, to] = [below ? -top : 0, above ? top : 0];
    const ticks = [(heat.low < from ? "≤ " : "") + number(from), number((from + to) / 2), (heat.high > to ? "≥ " : "") + number(to)];
    element("legend-ramp").style.background = `linear-gradient(to right, ${stops})`;
    fill("legend-formula", heat.formula);
    element("legend-formula").title = heat.formula;
    fill("legend-ticks", ...ticks.map((tick) => make("span", "", tick)));
    fill(
      "legend-range",
      heat.low === heat.high ? `${number(heat.low)} everywhere` : `${number(heat.low)} to ${number(heat.high)} over the level`,
      heat.faction ? `, as ${heat.faction} sees it` : "",
    );

    const changed = shared.scale.value !== top;
    shared.scale.value = top;
    return changed;
  }
}

/**
 * @param {WorldInfo} world
 * @param {number[]} profiles  In the order of their shapes.
 * @param {number[]} kinds  Of link.
 * @param {{goals: boolean, tiles: boolean}} marks  Which of these the picture has, or has had.
 */
export function showKey(world, profiles, kinds, marks) {
  const factions = colorFactions(world.factions).map((color, i) => make("span", "", swatch(color), world.factions[i]));
  const shapes = profiles.map((profile, i) => {
    const shape = make("i", "swatch shape");
    shape.style.clipPath = shapeOutlines[Math.min(i, shapeOutlines.length - 1)];
    return make("span", "", shape, world.profiles[profile] ?? "");
  });
  const links = kinds.map((kind) => make("span", "", swatch(colors.links[kind], "line"), linkKinds[kind]));
  if (marks.goals) links.push(make("span", "", make("i", "swatch ring"), "goal"));
  if (marks.tiles) links.push(make("span", "", swatch(colors.tile, "line"), "changed tile"));
  fill("key", ...[factions, shapes, links].filter((entries) => entries.length > 0).map((entries) => make("div", "", ...entries)));
}
