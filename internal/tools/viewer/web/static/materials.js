// The shaders. None uses lights or textures, so that they stay cheap without a GPU.

import { colors, cool, rgb, warm } from "./colors.js";
import { DoubleSide, ShaderMaterial, Vector2 } from "./vendor/three.bundle.js";

/** The height cut that cuts nothing. */
export const noCut = 1e9;

/** The uniforms that all materials share. */
export const shared = {
  /** Nothing is drawn above this height. */
  cut: { value: noCut },
  /** The heat at the end of the colour ramp. */
  scale: { value: 1 },
  /** The canvas's size in CSS pixels, and the device's pixels in one of those. */
  screen: { value: new Vector2(1, 1) },
  pixelRatio: { value: 1 },
};

/**
 * GLSL for vertex shaders. project() moves a point towards the eye by some metres
 * without moving it on the screen, which settles what is drawn over what.
 */
export const projection = /* glsl */ `
  vec4 project(vec3 point, float nearer) {
    vec4 eye = modelViewMatrix * vec4(point, 1.0);
    if (isOrthographic) eye.z += nearer;
    else eye.xyz *= max(0.5, 1.0 - nearer / length(eye.xyz));
    return projectionMatrix * eye;
  }`;

/**
 * @param {number} nearer
 * @param {boolean} [withHeat]
 */
const placing = (nearer, withHeat = false) => /* glsl */ `
  ${projection}
  varying vec3 place;
  ${withHeat ? "attribute float heat; uniform float scale; centroid varying float level;" : ""}
  void main() {
    place = position;
    ${withHeat ? "level = heat / scale;" : ""}
    gl_Position = project(position, ${nearer.toFixed(2)});
  }`;

const surface = /* glsl */ `
  uniform float cut;
  uniform vec3 color;
  varying vec3 place;
  vec3 faceNormal() {
    vec3 n = normalize(cross(dFdx(place), dFdy(place)));
    return n.y < -0.01 ? -n : n;
  }`;

/**
 * GLSL that blends along a ramp by t, from 0 to 1, starting at the ground's colour.
 * @param {string} name
 * @param {string[]} stops
 */
function ramp(name, stops) {
  const steps = stops.slice(1).map((stop, i) => {
    const to = rgb(stop)
      .toArray()
      .map((v) => v.toFixed(3));
    return `c = mix(c, vec3(${to}), clamp(t * ${stops.length - 1}.0 - ${i}.0, 0.0, 1.0));`;
  });
  return `vec3 ${name}(vec3 c, float t) { ${steps.join("\n")} return c; }`;
}

/**
 * @param {string} color  Of the ground where there is no heat.
 * @param {number} [nearer]
 */
export function groundMaterial(color, nearer = 0) {
  return new ShaderMaterial({
    side: DoubleSide,
    uniforms: { ...shared, color: { value: rgb(color) } },
    vertexShader: placing(nearer, true),
    fragmentShader: /* glsl */ `
      ${surface}
      ${ramp("warm", warm)}
      ${ramp("cool", cool)}
      centroid varying float level;
      void main() {
        vec3 n = faceNormal();
        if (place.y > cut) discard;
        vec3 c = level >= 0.0 ? warm(color, level) : cool(color, -level);
        // Level ground has exactly the legend's colour. Slopes are shaded a little.
        gl_FragColor = vec4(c * (1.0 + 0.3 * n.x + 0.2 * n.z), 1.0);
      }`,
  });
}

/**
 * Collision geometry holds the floor too, so it is drawn a little behind the navmesh.
 * @param {number} low  The level's lowest and highest ground: what is higher is lighter.
 * @param {number} high
 */
export function solidMaterial(low, high) {
  return new ShaderMaterial({
    side: DoubleSide,
    uniforms: { ...shared, color: { value: rgb(colors.solid) }, heights: { value: new Vector2(low, Math.max(high, low + 4)) } },
    vertexShader: placing(-0.6),
    fragmentShader: /* glsl */ `
      ${surface}
      uniform vec2 heights;
      void main() {
        vec3 n = faceNormal();
        if (place.y > cut) discard;
        float light = 0.5 + 0.38 * n.y + 0.2 * abs(n.x) + 0.05 * abs(n.z);
        gl_FragColor = vec4(color * light * mix(0.6, 1.1, smoothstep(heights.x, heights.y, place.y)), 1.0);
      }`,
  });
}

/** Obstacles, each an instance of a shape from -1 to 1. One that only stops sight can be seen through. */
export function obstacleMaterial() {
  const [walk, sight, both] = colors.obstacles.map(
    (color) =>
      `vec3(${rgb(color)
        .toArray()
        .map((v) => v.toFixed(3))})`,
  );
  return new ShaderMaterial({
    side: DoubleSide,
    uniforms: shared,
    vertexShader: /* glsl */ `
      ${projection}
      attribute vec4 middle, extent;
      varying vec3 place;
      flat varying float blocks;
      void main() {
        vec3 p = position * extent.xyz;
        float c = cos(middle.w), s = sin(middle.w);
        place = middle.xyz + vec3(c * p.x - s * p.z, p.y, s * p.x + c * p.z);
        blocks = extent.w;
        gl_Position = project(place, 0.0);
      }`,
    fragmentShader: /* glsl */ `
      ${surface}
      flat varying float blocks;
      void main() {
        vec3 n = faceNormal();
        // A screen door needs no sorting, as blending would.
        if (place.y > cut || blocks == 2.0 && mod(floor(gl_FragCoord.x) + floor(gl_FragCoord.y), 2.0) == 0.0) discard;
        vec3 c = blocks == 1.0 ? ${walk} : blocks == 2.0 ? ${sight} : ${both};
        gl_FragColor = vec4(c * (0.55 + 0.4 * n.y + 0.2 * abs(n.x) + 0.05 * abs(n.z)), 1.0);
      }`,
  });
}

/**
 * One colour, for thin lines and for gates.
 * @param {string} color
 * @param {number} opacity
 */
export function plainMaterial(color, opacity) {
  return new ShaderMaterial({
    side: DoubleSide,
    transparent: true,
    depthWrite: false,
    uniforms: { ...shared, color: { value: rgb(color) }, opacity: { value: opacity } },
    vertexShader: placing(0.3),
    fragmentShader: /* glsl */ `
      uniform float cut, opacity;
      uniform vec3 color;
      varying vec3 place;
      void main() {
        if (place.y > cut) discard;
        gl_FragColor = vec4(color, opacity);
      }`,
  });
}

/**
 * Lines of one width on the screen, with round ends, that show through everything. Each instance is a segment, and
 * "position" says which corner of its quad a vertex is. One with a negative radius is hollow.
 */
export function strokeMaterial() {
  return new ShaderMaterial({
    side: DoubleSide,
    transparent: true,
    depthTest: false,
    uniforms: shared,
    vertexShader: /* glsl */ `
      ${projection}
      uniform vec2 screen;
      uniform float cut;
      attribute vec3 start, end;
      attribute vec4 paint;
      attribute float radius;
      varying vec4 offset; // in pixels: along the segment, across it, its length and its radius
      varying vec4 color;
      void main() {
        vec4 a = project(start, 0.0), b = project(end, 0.0);
        vec2 from = a.xy / a.w * screen / 2.0, run = b.xy / b.w * screen / 2.0 - from;
        vec2 along = normalize(run + 1e-4), across = vec2(-along.y, along.x);
        offset = vec4(position.xy * (abs(radius) + 1.0), length(run), radius);
        offset.x += max(position.x, 0.0) * offset.z;
        color = paint;
        bool unseen = min(a.w, b.w) <= 0.0 || min(start.y, end.y) > cut;
        gl_Position = vec4((from + along * offset.x + across * offset.y) * 2.0 / screen, unseen ? 2.0 : 0.0, 1.0);
      }`,
    fragmentShader: /* glsl */ `
      varying vec4 offset, color;
      void main() {
        float inside = abs(offset.w) - length(vec2(offset.x - clamp(offset.x, 0.0, offset.z), offset.y));
        if (offset.w < 0.0) inside = min(inside, 1.6 - inside);
        gl_FragColor = vec4(color.rgb, color.a * clamp(inside + 0.5, 0.0, 1.0));
      }`,
  });
}
