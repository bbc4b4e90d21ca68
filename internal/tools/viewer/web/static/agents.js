// The agents in view: a colour for each faction and a shape for each profile.
// Near by each is an instance of one quad, turned to its facing. A crowd too
// large for that to be seen is drawn as points.

import { colors, maxFactionColors, rgb } from "./colors.js";
import { inSoftware } from "./gpu.js";
import { projection, shared } from "./materials.js";
import { discard, quad } from "./shapes.js";
import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  DynamicDrawUsage,
  Group,
  InstancedBufferAttribute,
  Mesh,
  Points,
  ShaderMaterial,
  Vector3,
} from "./vendor/three.bundle.js";

/** @import { AgentsInfo, Frame } from "./protocol.js" */

/** With more agents than this in view, they are points. */
const maxShapes = inSoftware ? 4000 : 20000;

/** The shapes, as CSS clip paths for the key. The commonest profile has the first. */
export const shapeOutlines = [
  "polygon(100% 50%, 0 100%, 22% 50%, 0 0)",
  "inset(8%)",
  "polygon(50% 0, 100% 50%, 50% 100%, 0 50%)",
  "circle(50%)",
];

const common = /* glsl */ `
  ${projection}
  uniform vec3 boxMin, boxSize, palette[${maxFactionColors}];
  uniform vec2 screen;
  uniform float cut, pixelRatio;
  attribute vec4 place; // shares of the box, and of a turn
  attribute vec2 look;  // faction and shape
  varying vec3 color;
  const vec4 nowhere = vec4(0.0, 0.0, 2.0, 1.0);
  float pixelsPerMetre(vec4 clip) { return projectionMatrix[1][1] * screen.y / 2.0 / clip.w; }`;

const shapeVertex = /* glsl */ `
  ${common}
  varying vec2 corner;
  varying float shape, radius;
  void main() {
    vec3 at = boxMin + place.xyz * boxSize;
    float turn = place.w * 6.2831853;
    vec4 ground = project(at, 0.0), ahead = project(at + 0.2 * vec3(cos(turn), 0.0, sin(turn)), 0.0);
    float scale = pixelsPerMetre(ground);
    shape = look.y;
    radius = clamp(0.75 * scale, 3.8, 15.0);
    vec4 centre = project(at, 0.5 + 2.0 * radius / scale);
    vec2 forward = normalize((ahead.xy / ahead.w - ground.xy / ground.w) * screen + 1e-6);
    corner = position.xy * 1.25;
    vec2 pixels = (forward * corner.x + vec2(-forward.y, forward.x) * corner.y) * radius;
    color = palette[int(look.x)];
    gl_Position = at.y > cut ? nowhere : centre + vec4(pixels * 2.0 / screen * centre.w, 0.0, 0.0);
  }`;

const shapeFragment = /* glsl */ `
  varying vec3 color;
  varying vec2 corner;
  varying float shape, radius;
  void main() {
    vec2 p = vec2(corner.x, abs(corner.y));
    float outside = length(p) - 0.7;
    if (shape < 0.5) outside = max(0.38 * p.x + 0.92 * p.y - 0.38, -0.93 * p.x - 0.37 * p.y - 0.45);
    else if (shape < 1.5) outside = max(abs(p.x), p.y) - 0.68;
    else if (shape < 2.5) outside = 0.707 * (abs(p.x) + p.y) - 0.6;
    float pixels = outside * radius;
    float cover = clamp(1.4 - pixels, 0.0, 1.0);
    if (cover == 0.0) discard;
    gl_FragColor = vec4(mix(color, vec3(0.03, 0.04, 0.06), clamp(pixels + 0.5, 0.0, 1.0)), cover);
  }`;

const pointVertex = /* glsl */ `
  ${common}
  varying float opacity;
  void main() {
    vec3 at = boxMin + place.xyz * boxSize;
    float scale = pixelsPerMetre(project(at, 0.0));
    color = palette[int(look.x)];
    opacity = clamp(scale, 0.45, 1.0); // from afar, the heat shows through the crowd
    gl_PointSize = clamp(1.1 * scale, 1.0, 6.0) * pixelRatio;
    gl_Position = at.y > cut ? nowhere : project(at, 0.5 + 3.0 / scale);
  }`;

const pointFragment = /* glsl */ `
  varying vec3 color;
  varying float opacity;
  void main() { gl_FragColor = vec4(color, opacity); }`;

export class Agents {
  group = new Group();
  /** How many are drawn, of how many in view. */
  shown = 0;
  inView = 0;
  /** The profiles that have been seen, in the order in which they were given shapes. @type {number[]} */
  profiles = [];

  #uniforms = {
    ...shared,
    boxMin: { value: new Vector3() },
    boxSize: { value: new Vector3() },
    palette: { value: Array.from({ length: maxFactionColors }, () => new Vector3()) },
  };
  #shapeMaterial = new ShaderMaterial({
    uniforms: this.#uniforms,
    vertexShader: shapeVertex,
    fragmentShader: shapeFragment,
    transparent: true,
    depthWrite: false,
    side: DoubleSide,
  });
  #pointMaterial = new ShaderMaterial({
    uniforms: this.#uniforms,
    vertexShader: pointVertex,
    fragmentShader: pointFragment,
    transparent: true,
    depthWrite: false,
  });
  #shapes = quad();
  #points = new BufferGeometry();
  #ids = new BigUint64Array();
  #places = new Uint16Array();
  #looks = new Uint8Array();
  /** Faction and profile, as the server sent them. */
  #traits = new Uint8Array();

  /**
   * Starts afresh with a world's factions.
   * @param {string[]} factionColors
   */
  setFactions(factionColors) {
    for (const [i, color] of this.#uniforms.palette.value.entries()) color.copy(rgb(factionColors[i] ?? colors.pin));
    this.profiles = [];
    this.#dress();
  }

  /**
   * @param {Frame} frame
   * @param {AgentsInfo} info
   */
  update(frame, info) {
    this.shown = info.shown;
    this.inView = info.inView;
    this.#uniforms.boxMin.value.set(...info.min);
    this.#uniforms.boxSize.value.set(...info.size);
    if (4 * info.shown > this.#places.length) this.#grow(Math.ceil(info.shown * 1.25));
    this.#places.set(frame.array("places", Uint16Array));
    this.#upload("place");
    if (frame.has("ids")) {
      this.#ids = frame.array("ids", BigUint64Array);
      this.#traits = frame.array("looks", Uint8Array);
      this.#dress();
    }
    this.#shapes.instanceCount = info.shown;
    this.#points.setDrawRange(0, info.shown);
    for (const object of this.group.children) object.visible = info.shown > 0 && object instanceof Points === info.shown > maxShapes;
  }

  clear() {
    this.shown = this.inView = 0;
    for (const object of this.group.children) object.visible = false;
  }

  /** @param {number} capacity */
  #grow(capacity) {
    discard(this.group);
    this.#places = new Uint16Array(4 * capacity);
    this.#looks = new Uint8Array(2 * capacity);
    this.#shapes = quad();
    this.#shapes.setAttribute("place", new InstancedBufferAttribute(this.#places, 4, true).setUsage(DynamicDrawUsage));
    this.#shapes.setAttribute("look", new InstancedBufferAttribute(this.#looks, 2));
    this.#points = new BufferGeometry();
    this.#points.setAttribute("place", new BufferAttribute(this.#places, 4, true).setUsage(DynamicDrawUsage));
    this.#points.setAttribute("look", new BufferAttribute(this.#looks, 2));
    this.group.add(new Mesh(this.#shapes, this.#shapeMaterial), new Points(this.#points, this.#pointMaterial));
    for (const object of this.group.children) {
      object.frustumCulled = false; // the server has done that
      object.renderOrder = 1;
    }
  }

  /** @param {string} attribute */
  #upload(attribute) {
    for (const geometry of [this.#shapes, this.#points]) {
      if (geometry.hasAttribute(attribute)) geometry.getAttribute(attribute).needsUpdate = true;
    }
  }

  /** Gives each agent its colour and shape. A profile keeps the shape that it first gets. */
  #dress() {
    const traits = this.#traits;
    const counts = new Uint32Array(256);
    for (let i = 1; i < traits.length; i += 2) counts[traits[i]]++;
    const fresh = [...counts.keys()].filter((profile) => counts[profile] > 0 && !this.profiles.includes(profile));
    this.profiles.push(...fresh.sort((a, b) => counts[b] - counts[a]));
    const shapes = new Uint8Array(256);
    for (let i = 0; i < this.profiles.length; i++) shapes[this.profiles[i]] = Math.min(i, shapeOutlines.length - 1);
    for (let i = 0; i < traits.length; i += 2) {
      this.#looks[i] = traits[i] % maxFactionColors;
      this.#looks[i + 1] = shapes[traits[i + 1]];
    }
    this.#upload("look");
  }

  /**
   * Returns the id of the agent under the height cut that is nearest, or null if none is within reach.
   * @param {(scene: Vector3) => number} distance  May change its argument.
   * @param {number} reach
   */
  pick(distance, reach) {
    const at = new Vector3();
    let nearest = -1;
    for (let i = 0; i < this.shown; i++) {
      const away = this.#place(i, at).y <= shared.cut.value ? distance(at) : Infinity;
      if (away < reach) [nearest, reach] = [i, away];
    }
    return nearest < 0 ? null : String(this.#ids[nearest]);
  }

  /**
   * Returns the ids of the agents near a point that are of the nearest one's faction, nearest first.
   * @param {Vector3} point
   * @param {number} radius
   */
  around(point, radius) {
    const at = new Vector3();
    /** @type {{i: number, away: number, faction: number}[]} */
    const near = [];
    for (let i = 0; i < this.shown; i++) {
      const away = this.#place(i, at).distanceTo(point);
      if (away <= radius && at.y <= shared.cut.value) near.push({ i, away, faction: this.#traits[2 * i] });
    }
    near.sort((a, b) => a.away - b.away);
    return near.filter(({ faction }) => faction === near[0].faction).map(({ i }) => String(this.#ids[i]));
  }

  /**
   * Sets a vector to where an agent is in the scene.
   * @param {number} i
   * @param {Vector3} at
   */
  #place(i, at) {
    const { boxMin, boxSize } = this.#uniforms;
    return at
      .fromArray(this.#places, 4 * i)
      .divideScalar(0xffff)
      .multiply(boxSize.value)
      .add(boxMin.value);
  }
}
