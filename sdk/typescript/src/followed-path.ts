import {
  MAX_WAYPOINTS,
  type PathAnswer,
  type PathLink,
  type PathQuery,
  type PathStatus,
  type Point,
  type Refusal,
} from "./generated/messages.js";

/** How often a path that was refused or fell short is asked for again, unless `recheckMs` says. */
const RETRY_MS = 250;

/** When a `Follower` asks again. Lengths are in the level's unit. */
export interface FollowOptions {
  /**
   * How far the target may move, or the NPC stray from its path, before the path is replaced.
   * A distant target may also move by a twentieth of its distance. The default is 1 m.
   */
  moved?: number | undefined;
  /** The share by which the cost of the rest of a path may rise. The default is 0.2. */
  risen?: number | undefined;
  /**
   * The least time between checks of a path for its cost and for shut gates. By default every refresh checks.
   * It is also how often a path that was refused or fell short is asked for again, which by default is every 250 ms.
   */
  recheckMs?: number | undefined;
  /** How close to a waypoint counts as being there. The default is 0.25 m. */
  arrive?: number | undefined;
  /** Tells the time in milliseconds. The default is `performance.now()`. */
  now?: (() => number) | undefined;
}

/** Who asks for an NPC's paths, and how they are priced. */
export type FollowQuery = Omit<PathQuery, "from" | "to" | "along" | "onLink">;

/** What an NPC should do next. */
export interface Step {
  /** The waypoint to head for. With no path to follow, it is where the NPC is. */
  to: Point;
  /** The link to cross to get there, unless it is a walk. */
  link: PathLink | undefined;
  /** That of the path, once there is one. */
  status: PathStatus | undefined;
  /** The NPC is at the end of a path to where its target is now. */
  done: boolean;
  /** Why the latest query for this NPC was refused, if it was. */
  error: Refusal | undefined;
}

const ORIGIN: Point = [0, 0, 0];

/** What a `Follower` knows of one NPC. */
export class FollowedPath {
  path: PathAnswer | undefined;
  /** From that point of the path to the next. At the last point, the path is done. */
  segment = 0;
  /** A query is on its way. */
  asking = false;
  #at = ORIGIN;
  #target = ORIGIN;
  /** `step` has been called. */
  #placed = false;
  /** Where the target was when the path was asked for. */
  #plannedTo = ORIGIN;
  /** The path must be replaced, wherever the NPC and its target are. */
  #stale = true;
  /** And a check has only just said so. */
  #failedCheck = false;
  #askedAt = -Infinity;
  #plannedAt = -Infinity;
  /** The segment at which the latest check began. */
  #checkedFrom = 0;
  #refusal: Refusal | undefined;

  /** An NPC that had a path keeps moving, and finishes any jump, until the new one comes. */
  constructor(
    readonly query: FollowQuery,
    readonly options: FollowOptions,
    old: FollowedPath | undefined,
  ) {
    if (!old) return;
    this.path = old.path;
    this.segment = old.segment;
    this.#at = old.#at;
    this.#target = old.#target;
    this.#placed = old.#placed;
    this.#plannedTo = old.#plannedTo;
  }

  get #points(): Point[] {
    return this.path?.points ?? [];
  }

  get #done(): boolean {
    return this.segment >= this.#points.length - 1;
  }

  get #moved(): number {
    return this.options.moved || this.path?.metre || 1;
  }

  get #arrive(): number {
    return this.options.arrive || (this.path?.metre || 1) / 4;
  }

  /** The link that the NPC is on. */
  get #link(): PathLink | undefined {
    return this.path?.links.find((link) => link.segment === this.segment);
  }

  /** The NPC has left the take-off of the link that it is on. */
  get #airborne(): boolean {
    const link = this.#link;
    return link !== undefined && distance(this.#at, link.from) > this.#arrive;
  }

  /** The NPC is near enough to stop. Only an answer can tell whether it sees its target. */
  get #atTarget(): boolean {
    return !this.query.sight && distance(this.#at, this.#target) <= (this.query.within ?? 0) + this.#arrive;
  }

  /** The target has moved, or the NPC strayed, too far for the path. */
  get #outdated(): boolean {
    // What was near enough to walk towards is not near enough to stop at.
    const short = this.#done && this.path?.status === "complete" && !this.#atTarget;
    const slack = short ? this.#arrive : Math.max(this.#moved, distance(this.#at, this.#target) / 20);
    if (distance(this.#target, this.#plannedTo) > slack) return true;
    if (this.#points.length === 0 || this.#link) return false;
    // An NPC on a hill is above or below the straight segment, more so the longer that is.
    const from = this.#points[this.segment];
    const to = this.#points[this.segment + 1] ?? from;
    const share = Math.min(Math.max(shareAlong(this.#at, from, to), 0), 1);
    const along = (axis: number) => from[axis] + (to[axis] - from[axis]) * share;
    return distance(this.#at, [along(0), along(1), along(2)]) > this.#moved + (distance(from, to) * Math.min(share, 1 - share)) / 2;
  }

  step(at: Point, target: Point): Step {
    this.#at = [at[0], at[1], at[2]];
    this.#target = [target[0], target[1], target[2]];
    this.#placed = true;
    this.#advance();
    const to = this.#points[this.segment + 1] ?? this.#points[this.segment];
    const done = to !== undefined && this.#done && (this.#atTarget || (!this.#stale && !this.#outdated));
    return { to: to ?? this.#at, link: this.#link, status: this.path?.status, done, error: this.#refusal };
  }

  /** Moves on past the waypoints that the NPC has reached, or walked by. */
  #advance(): void {
    for (const points = this.#points; !this.#done; this.segment++) {
      const to = points[this.segment + 1];
      const gap = distance(this.#at, to);
      const passed = gap <= this.#moved && shareAlong(this.#at, points[this.segment], to) >= 1 && this.segment + 2 < points.length;
      if (gap > this.#arrive && !passed) return;
    }
  }

  /** Reports whether there is something to ask. A refresh's second round only replaces the paths that its first found wanting. */
  isDue(now: number, firstRound: boolean): boolean {
    if (!this.#placed || this.asking) return false;
    if (this.#failedCheck || !firstRound) return this.#failedCheck;
    if (this.#refusal) return now - this.#askedAt >= (this.options.recheckMs || RETRY_MS);
    return this.#needsPath(now) || (!this.#done && now - this.#askedAt >= (this.options.recheckMs ?? 0));
  }

  /** Reports whether to ask for a new path, rather than check this one. */
  #needsPath(now: number): boolean {
    // Sight may be lost though neither has moved.
    const doubtful = this.path?.status !== "complete" || (this.query.sight === true && this.#done);
    return this.#stale || (doubtful && now - this.#plannedAt >= (this.options.recheckMs || RETRY_MS)) || this.#outdated;
  }

  /** Returns the next query: for a new path, or for what the rest of this one costs. */
  ask(now: number): PathQuery {
    this.asking = true;
    this.#askedAt = now;
    this.#failedCheck = false;
    if (!this.path || this.#done || this.#needsPath(now)) {
      this.#plannedAt = now;
      return { ...this.query, from: this.#at, to: this.#target, onLink: this.#link, along: undefined, costs: true };
    }
    this.#checkedFrom = this.segment;
    const points = this.path.points.slice(this.segment, this.segment + MAX_WAYPOINTS);
    const links = this.path.links
      .map((link) => ({ ...link, segment: link.segment - this.segment }))
      .filter((link) => link.segment >= 0 && link.segment < points.length - 1);
    return { ...this.query, to: this.#target, onLink: undefined, along: { points, links } };
  }

  /** Takes the answer to the path's query, and reports whether it replaced the path. */
  accept(query: PathQuery, answer: PathAnswer): boolean {
    this.#refusal = answer.error;
    if (answer.error) {
      if (answer.error.code === "invalid" && query.onLink && this.#link === query.onLink && !this.#airborne) {
        // The link is gone, and there is still time not to take it.
        this.path = undefined;
        this.segment = 0;
        this.#stale = true;
      }
      return false;
    }
    if (query.along) {
      const costs = this.path?.costs.slice(this.#checkedFrom, this.#checkedFrom + answer.costs.length) ?? [];
      const before = costs.reduce((sum, cost) => sum + cost, 0);
      this.#stale = answer.status !== "complete" || answer.cost > before * (1 + (this.options.risen || 0.2));
      this.#failedCheck = this.#stale;
      return false;
    }
    // Since it asked, it may have jumped or landed. Or its jump is barred, and cannot be stopped.
    this.#stale = this.#link !== query.onLink || (query.onLink !== undefined && answer.links.length === 0 && this.#airborne);
    if (this.#stale) return false;
    this.path = answer;
    this.segment = 0;
    this.#plannedTo = query.to;
    this.#advance();
    return true;
  }
}

function distance(a: Point, b: Point): number {
  return Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);
}

/** Returns where p falls along the line through two points: 0 at from, and 1 at to. */
function shareAlong(p: Point, from: Point, to: Point): number {
  const [x, y, z] = [to[0] - from[0], to[1] - from[1], to[2] - from[2]];
  const whole = x * x + y * y + z * z;
  return whole === 0 ? 1 : ((p[0] - from[0]) * x + (p[1] - from[1]) * y + (p[2] - from[2]) * z) / whole;
}
