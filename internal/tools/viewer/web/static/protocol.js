// What the page and the server say to each other. The Go types of the same names
// say what the fields mean.

/** @typedef {[number, number, number]} Point  In the level's own axes and unit. */
/** @typedef {{minX: number, minZ: number, maxX: number, maxZ: number}} Rect  In scene coordinates. */

/**
 * @typedef {object} Subscription
 * @property {boolean} paused
 * @property {Rect | null} view
 * @property {boolean} agents
 * @property {boolean} movers
 * @property {string[]} squad
 * @property {string} obstacle
 * @property {string} formula
 * @property {string} faction
 * @property {string | null} agent
 * @property {Queries} queries
 */

/**
 * @typedef {object} Queries
 * @property {Point | null} explain
 * @property {{from: Point, to: Point, route: string} | null} paths
 * @property {{from: Point, to: Point, eye: number} | null} ray
 * @property {{formula: string, radius: number, lowest: boolean} | null} best
 */

/**
 * @typedef {object} Header
 * @property {number} serial
 * @property {Address} address
 * @property {number} nextMS
 * @property {boolean} [waiting]
 * @property {number} tick
 * @property {string} lineage
 * @property {boolean} [still]
 * @property {number} agents
 * @property {number} offMesh
 * @property {number} newest
 * @property {Health} [health]
 * @property {boolean[]} [propagators]
 * @property {Obstacle} [obstacle]
 * @property {GateSwitch[]} [switches]
 * @property {WorldInfo} [world]
 * @property {SceneInfo} [scene]
 * @property {number[]} [goneChunks]
 * @property {{id: number, nodes: number}[]} [chunks]
 * @property {number} [changedTiles]
 * @property {string[]} [gonePatches]
 * @property {Solid[]} [patches]
 * @property {Record<string, string[]>} [obstacleNames]
 * @property {Gate[]} [gates]
 * @property {MoversInfo} [movers]
 * @property {HeatInfo} [heat]
 * @property {AgentsInfo} [shownAgents]
 * @property {Selected} [selected]
 * @property {Answers} [answers]
 * @property {Record<string, [number, number]>} sections
 */

/**
 * @typedef {object} WorldInfo
 * @property {string} name
 * @property {number} tickRate
 * @property {boolean} editable
 * @property {boolean} demo
 * @property {string[]} factions
 * @property {string[]} kinds
 * @property {string[]} profiles
 * @property {{name: string, formula: string}[]} maps
 * @property {{name: string, formula: string}[]} routes
 */

/**
 * @typedef {object} SceneInfo
 * @property {string} hash
 * @property {"y" | "z"} up
 * @property {number} metre
 * @property {Point} origin
 * @property {Point} half
 * @property {number} spacing
 * @property {number} solids
 * @property {string[]} areas
 * @property {number} plainArea
 * @property {boolean} indoors
 */

/** @typedef {{world: string, instance: string}} Address */
/** @typedef {{worlds: string[], instances: {id: string, agents: number}[], total: number, error?: string, restMS?: number}} Listing */

/** @typedef {{name: string, min: Point, max: Point, yaw?: number, round?: boolean}} Solid */
/** @typedef {Solid & {shut: boolean}} Gate */
/** @typedef {Solid & {blocks?: string, ttl_ms?: number, owned?: boolean}} Obstacle */
/** @typedef {{name: string, shut: boolean}} GateSwitch */
/** @typedef {{formula: string, error?: string, faction: string, low: number, high: number, typical: number}} HeatInfo */
/** @typedef {{shown: number, inView: number, min: Point, size: Point}} AgentsInfo */
/** @typedef {{id: string, at: Point, faction: string, profile: string, strength?: number, kinds: string[], order?: OrderInfo}} Selected */
/** @typedef {{kind: string, state: string, cause?: string, route?: string, goal?: Point, target?: string}} OrderInfo */
/** @typedef {{faction: number, state: string, chosen?: boolean, points: number, goal?: boolean}} MoverInfo */
/** @typedef {{movers: MoverInfo[], sampled: number, underWay: number}} MoversInfo */

/** @typedef {{error?: {code: string, message: string}}} Stamp */
/** @typedef {{term: string, in?: string, value: number, contributors?: number, agents?: {id: string, value: number}[]}} Term */
/** @typedef {Stamp & {value: number, terms: Term[]}} ExplainAnswer */
/** @typedef {Stamp & {status: string, points: Point[] | null, length: number, exposure: number}} PathAnswer */
/** @typedef {Stamp & {status: string, spots: {at: Point, score: number, distance: number}[] | null}} BestAnswer */
/** @typedef {Stamp & {clear: boolean, at: Point, normal: Point}} RayAnswer */

/**
 * @typedef {object} Answers
 * @property {ExplainAnswer} [explain]
 * @property {PathAnswer} [direct]
 * @property {PathAnswer} [careful]
 * @property {RayAnswer} [walk]
 * @property {RayAnswer} [sight]
 * @property {BestAnswer} [best]
 */

/**
 * @typedef {object} Control  It has one of these.
 * @property {Point} [threat]
 * @property {GateSwitch} [gate]
 * @property {Obstacle} [place]
 * @property {{name: string, yaw: number}} [turn]
 * @property {string} [remove]
 * @property {{agents: string[], to: Point | null, route: string | null}} [order]
 * @property {{index: number, running: boolean}} [propagator]
 */

/** @typedef {{code: string, message: string}[] | null} RowErrors */
/** @typedef {{tick: number, accepted: number, refused: number, errors: RowErrors, warnings?: RowErrors, inside?: string[], error?: string}} Outcome */

/** @typedef {{total_ms: number, snap_ms: number, maps_ms: number, reduce_ms: number, commit_ms: number}} TickReport */
/** @typedef {{id: string, role: string, shards?: number, shardRate: number, mapRate: number, queryRate: number}} Member */
/** @typedef {{title: string, text: string, stale?: boolean}} Trouble */
/** @typedef {{report?: TickReport, tickMS?: number[], workers?: Member[], checked: boolean, troubles?: Trouble[]}} Health */

/** The names of the kinds of link, by number. */
export const linkKinds = ["drop", "climb", "leap", "custom"];

/** One message from the server. */
export class Frame {
  #buffer;
  #body;

  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    const length = new DataView(buffer).getUint32(0, true);
    this.#buffer = buffer;
    this.#body = 4 + length;
    /** @type {Header} */
    this.header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  }

  /** @param {string} name */
  has(name) {
    return name in this.header.sections;
  }

  /**
   * Returns one of the frame's arrays, without copying it. It is empty if the frame has none of that name.
   * @template T
   * @param {string} name
   * @param {{new (buffer: ArrayBuffer, offset: number, length: number): T, BYTES_PER_ELEMENT: number}} type
   */
  array(name, type) {
    const [offset, bytes] = this.header.sections[name] ?? [0, 0];
    return new type(this.#buffer, this.#body + offset, bytes / type.BYTES_PER_ELEMENT);
  }
}
