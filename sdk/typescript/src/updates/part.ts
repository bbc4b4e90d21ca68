import { viewOf } from "../columns.js";
import type { GateChange, ObstacleChange, Order, PatchChange } from "../generated/messages.js";
import { MAX_NAME_BYTES } from "../generated/messages.js";
import type { Update } from "../generated/wire.js";

/** Enough for all of an encoded update but its columns and names. */
export const ENVELOPE_BYTES = 384;

/** An update without its sender, session, number and tick. */
export type Body = Omit<Update, "v" | "owner" | "session" | "seq" | "tick">;

/** As much of a batch as travels in one update. It shares no memory with the caller's batch. */
export interface Part {
  body: Body;
  rows: number;
  /** About the memory that it takes. */
  bytes: number;
  /** The rows themselves, if they are orders. */
  orders?: Order[];
}

export type GroundKind = "gates" | "obstacles" | "patches";
export type GroundChange = GateChange | ObstacleChange | PatchChange;

export function idsOf(body: Body): BigUint64Array {
  return viewOf(BigUint64Array, body.ids);
}

export function groundOf(body: Body): readonly GroundChange[] {
  return body.gates ?? body.obstacles ?? body.patches ?? [];
}

export function kindOf(body: Body): GroundKind {
  return body.gates ? "gates" : body.obstacles ? "obstacles" : "patches";
}

/** Returns what each row is about: an agent, or a gate, obstacle or patch. */
export function subjectsOf(body: Body): ArrayLike<bigint | string> {
  return body.ids ? idsOf(body) : groundOf(body).map((change) => `${kindOf(body)}/${change.name}`);
}

export function ownsAgents(body: Body): boolean {
  return body.op === "upsert" || body.op === "claim";
}

/** Reports whether an update gives its sender something to own. */
export function needsSession(body: Body): boolean {
  return ownsAgents(body) || groundOf(body).some((change) => change.owned && !change.remove);
}

/** Returns a part's body with only some of its rows. */
export function select(part: Part, rows: readonly number[]): Body {
  const subset: Record<string, unknown> = { ...part.body };
  for (const [key, column] of Object.entries(part.body)) {
    if (!(column instanceof Uint8Array)) continue;
    const width = column.length / part.rows;
    const kept = new Uint8Array(width * rows.length);
    for (const [i, row] of rows.entries()) kept.set(column.subarray(width * row, width * (row + 1)), width * i);
    subset[key] = kept;
  }
  const ground = groundOf(part.body);
  if (ground.length > 0) subset[kindOf(part.body)] = rows.map((row) => ground[row]);
  return subset as Body;
}

/** Cuts a name that is too long, so that it is still refused but fits the message. */
export function shortName(name: string): string {
  return name.slice(0, MAX_NAME_BYTES + 1);
}

/** Numbers the names of one column in order of first use. */
export class NameColumn {
  readonly names: string[] = [];
  /** Of the names, encoded. */
  bytes = 0;
  readonly #numbers = new Map<string, number>();
  readonly #indexes: Uint8Array;

  constructor(rows: number) {
    this.#indexes = new Uint8Array(rows);
  }

  /** Gives a row a name. It reports false if the column has no room for another name. */
  set(row: number, name: string): boolean {
    if (row > 0 && name === this.names[0]) return true;
    let number = this.#numbers.get(name);
    if (number === undefined) {
      if (this.names.length === 256) return false;
      const short = shortName(String(name));
      number = this.names.push(short) - 1;
      this.#numbers.set(name, number);
      this.bytes += Buffer.byteLength(short) + 3;
    }
    this.#indexes[row] = number;
    return true;
  }

  /** Returns the indexes of the leading rows, unless they are all 0. */
  indexes(rows: number): Uint8Array | undefined {
    return this.names.length > 1 ? this.#indexes.subarray(0, rows) : undefined;
  }
}
