// Every colour in the scene. They are sRGB, and the shaders use them as they are.

import { Vector3 } from "./vendor/three.bundle.js";

export const colors = {
  void: "#0b0e14",
  ground: "#2a3140",
  wall: "#66738c",
  solid: "#454e61",
  open: "#5fe0a0",
  shut: "#ff6b5e",
  direct: "#ffffff",
  careful: "#3dffa2",
  pin: "#ffffff",
  spot: "#3dffa2",
  walk: "#ffd166",
  sight: "#7fd8ff",
  chosen: "#ffffff",
  tile: "#d4ff4f",
  patch: "#ffd166",
  /** Those that stop walking, sight, and both. */
  obstacles: ["#d9c26a", "#aab4cf", "#b98a5a"],
  /** By kind of link. */
  links: ["#ffa45c", "#8fe388", "#7fd8ff", "#e59bff"],
};

/** Heat from 0 upwards and downwards, in even steps. At 0 the ground shows. */
export const warm = [colors.ground, "#46327a", "#86399a", "#c9607a", "#f0a355", "#fdf3b5"];
export const cool = [colors.ground, "#1d4660", "#166c7c", "#1f9a90", "#68cba4", "#d2f7d4"];

const factionColors = new Map([
  ["blue", "#4db5ff"],
  ["red", "#ff4747"],
  ["green", "#56e06b"],
  ["yellow", "#ffe14d"],
  ["white", "#f4f4f4"],
  ["cyan", "#3ff0e0"],
  ["orange", "#ff9433"],
  ["pink", "#ff9ad5"],
  ["purple", "#b48cff"],
]);

/**
 * Returns a colour for each faction: its own, if it is named after one.
 * @param {string[]} names
 */
export function colorFactions(names) {
  const taken = names.map((name) => factionColors.get(name.toLowerCase()));
  const free = [...factionColors.values()].filter((color) => !taken.includes(color));
  let next = 0;
  return taken.map((color) => color ?? free[next++ % free.length] ?? colors.pin);
}

/** How many colours the agents' shader holds. Factions past that share them. */
export const maxFactionColors = 32;

const namedAreas = new Map([
  ["water", "#173a55"],
  ["grass", "#24402f"],
]);
const otherAreas = ["#3d3830", "#263f42", "#3b2f3d", "#363d2b"];

/**
 * Returns the colour of a type of ground other than the level's commonest.
 * @param {string} name
 * @param {number} area
 */
export function colorArea(name, area) {
  return namedAreas.get(name.toLowerCase()) ?? otherAreas[area % otherAreas.length];
}

/**
 * Converts #rrggbb for a shader.
 * @param {string} color
 */
export function rgb(color) {
  const bits = parseInt(color.slice(1), 16);
  return new Vector3(bits >> 16, (bits >> 8) & 255, bits & 255).divideScalar(255);
}
