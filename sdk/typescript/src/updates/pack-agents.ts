import { list, uint64, write } from "../codec.js";
import { areNarrow, bytesOf, packPositions } from "../columns.js";
import { KehaiError } from "../errors.js";
import { type Agent, type AgentId, MAX_STRENGTH, MAX_TTL_MS, MAX_UPDATE_ROWS, type Op } from "../generated/messages.js";
import { ENVELOPE_BYTES, NameColumn, type Part } from "./part.js";

/** Agents as typed arrays, which is the cheapest way to send many. Each column has one value for each id. */
export interface AgentColumns {
  ids: BigUint64Array;
  /** x, y and z for each agent. */
  positions: Float32Array | Float64Array;
  /** One name for all the agents, or one for each. */
  factions: string | readonly string[];
  profiles: string | readonly string[];
  /** Undefined means 1 for each. */
  strengths?: Float32Array | Float64Array | undefined;
  facings?: Float32Array | Float64Array | undefined;
  ttlsMs?: Uint32Array | Float64Array | undefined;
}

/** A batch of agents, in either form. */
export type Agents = readonly Agent[] | AgentColumns;

/** Returns a copy of some ids. A BigUint64Array would wrap those that don't fit, so they are checked first. */
export function idColumn(ids: ArrayLike<AgentId>, name: string): BigUint64Array {
  return new BigUint64Array(ids instanceof BigUint64Array ? ids : (write(list(uint64), ids, name) as bigint[]));
}

export function columnsOf(agents: Agents): AgentColumns {
  if (!Array.isArray(agents)) return checked(agents as AgentColumns);
  const rows: readonly Agent[] = agents;
  const positions = new Float64Array(3 * rows.length);
  const factions = new Array<string>(rows.length);
  const profiles = new Array<string>(rows.length);
  let strengths: Float64Array | undefined;
  let facings: Float64Array | undefined;
  let ttlsMs: Float64Array | undefined;
  for (let i = 0; i < rows.length; i++) {
    const agent = rows[i];
    // A coordinate that is missing becomes NaN, for which the world refuses the row.
    for (let axis = 0; axis < 3; axis++) positions[3 * i + axis] = agent.at?.[axis] ?? Number.NaN;
    factions[i] = agent.faction;
    profiles[i] = agent.profile;
    if ((agent.strength ?? 1) !== 1) {
      strengths ??= new Float64Array(rows.length).fill(1);
      strengths[i] = agent.strength ?? 1;
    }
    if ((agent.facing ?? 0) !== 0) {
      facings ??= new Float64Array(rows.length);
      facings[i] = agent.facing ?? 0;
    }
    if ((agent.ttlMs ?? 0) !== 0) {
      ttlsMs ??= new Float64Array(rows.length);
      ttlsMs[i] = agent.ttlMs ?? 0;
    }
  }
  const ids = rows.map((agent) => agent.id);
  return { ids: idColumn(ids, "the id of agents"), positions, factions, profiles, strengths, facings, ttlsMs };
}

function checked(columns: AgentColumns): AgentColumns {
  if (
    !(columns?.ids instanceof BigUint64Array && (columns.positions instanceof Float32Array || columns.positions instanceof Float64Array))
  ) {
    throw new KehaiError(
      "invalid",
      "agents must be an array, or have ids in a BigUint64Array and positions in a Float32Array or Float64Array",
    );
  }
  for (const name of ["positions", "factions", "profiles", "strengths", "facings", "ttlsMs"] as const) {
    const column = columns[name];
    const want = columns.ids.length * (name === "positions" ? 3 : 1);
    const needed = name === "factions" || name === "profiles";
    if (typeof column === "string" ? !needed : column === undefined ? needed : column.length !== want) {
      throw new KehaiError("invalid", `${name} has ${column?.length ?? "no"} values; ${columns.ids.length} ids need ${want}`);
    }
  }
  return columns;
}

/** Packs agents into updates that each fit `maxBytes`. A row that the columns cannot hold is packed so that it alone is refused. */
export function* packAgents(op: Op, agents: AgentColumns, maxBytes: number): Generator<Part> {
  const { ids, positions, factions, profiles, facings, ttlsMs } = agents;
  const narrow = positions instanceof Float32Array || areNarrow(positions);
  const strengths = agents.strengths ?? (ttlsMs?.some(isBadTtl) ? new Float32Array(ids.length).fill(1) : undefined);
  const rowBytes = 8 + (narrow ? 12 : 24) + 2 + 4 * [strengths, facings, ttlsMs].filter(Boolean).length;
  for (let first = 0, rows = 0; first < ids.length; first += rows) {
    const most = Math.min(ids.length - first, MAX_UPDATE_ROWS, Math.ceil(maxBytes / rowBytes));
    const faction = new NameColumn(most);
    const profile = new NameColumn(most);
    for (rows = 0; rows < most; rows++) {
      if (!faction.set(rows, nameAt(factions, first + rows)) || !profile.set(rows, nameAt(profiles, first + rows))) break;
      if (rows > 0 && ENVELOPE_BYTES + faction.bytes + profile.bytes + (rows + 1) * rowBytes > maxBytes) break;
    }
    const fill = (column: Float32Array | Uint32Array, value: (row: number) => number) => {
      for (let i = 0; i < rows; i++) column[i] = value(first + i);
      return bytesOf(column);
    };
    const body = {
      op,
      ids: bytesOf(ids.slice(first, first + rows)),
      pos: packPositions(positions.subarray(3 * first, 3 * (first + rows)), narrow),
      factions: faction.names,
      faction: faction.indexes(rows),
      profiles: profile.names,
      profile: profile.indexes(rows),
      strength:
        strengths && fill(new Float32Array(rows), (row) => (ttlsMs && isBadTtl(ttlsMs[row]) ? Number.NaN : strengthOf(strengths[row]))),
      facing: facings && fill(new Float32Array(rows), (row) => facingOf(facings[row])),
      // It is rounded up, since 0 would mean for ever.
      ttl: ttlsMs && fill(new Uint32Array(rows), (row) => (isBadTtl(ttlsMs[row]) ? 0 : Math.ceil(ttlsMs[row]))),
    };
    yield { body, rows, bytes: rows * rowBytes };
  }
}

export function* packRemovals(ids: BigUint64Array, maxBytes: number): Generator<Part> {
  const most = Math.max(1, Math.min(MAX_UPDATE_ROWS, Math.floor((maxBytes - ENVELOPE_BYTES) / 8)));
  for (let first = 0; first < ids.length; first += most) {
    const some = ids.subarray(first, first + most);
    yield { body: { op: "remove", ids: bytesOf(some) }, rows: some.length, bytes: some.byteLength };
  }
}

function nameAt(names: string | readonly string[], row: number): string {
  return typeof names === "string" ? names : names[row];
}

/** A row with such a time to live is sent with a strength of NaN, to have it refused. */
function isBadTtl(ms: number): boolean {
  return !(ms >= 0 && ms <= MAX_TTL_MS);
}

/** Returns the true cause for each row that is refused for its time to live. */
export function ttlFaults({ ttlsMs = new Uint32Array() }: AgentColumns): Map<number, string> {
  const faults = new Map<number, string>();
  for (let row = 0; row < ttlsMs.length; row++) {
    if (isBadTtl(ttlsMs[row])) faults.set(row, `the time to live ${ttlsMs[row]} is not from 0 to ${MAX_TTL_MS} ms`);
  }
  return faults;
}

/** Rounds to 1/256, which a float32 holds exactly. A strength out of range stays out of range. */
function strengthOf(strength: number): number {
  if (strength < 0) return Math.min(strength, -0.001);
  return strength > MAX_STRENGTH ? Math.max(strength, MAX_STRENGTH + 0.001) : Math.round(strength * 256) / 256;
}

/** Rounds to a hundredth of a degree, from 0 up to 360. An infinity becomes NaN. */
function facingOf(facing: number): number {
  const degrees = facing < 0 || facing >= 360 ? (facing % 360) + 360 : facing;
  return (Math.trunc(degrees * 100 + 0.5) % 36000) / 100;
}
