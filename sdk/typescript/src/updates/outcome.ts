import { viewOf } from "../columns.js";
import { KehaiError, messageOf } from "../errors.js";
import type { Ack, AgentId, Refusal, RowError, Tick } from "../generated/messages.js";
import type { RowGroup } from "../generated/wire.js";

/** What came of one update. Rows are counted from its own first. */
export interface Outcome {
  tick: Tick;
  refused: RowError[];
  warnings: RowError[];
  inside: AgentId[];
}

/** The same with its number of rows, and its error if it failed as a whole. */
export interface Result {
  rows: number;
  outcome: Outcome;
  error?: KehaiError;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i);
}

/** Reads the reply to `count` rows. If they were picked from an update, `rows` has their places in it. */
export function outcomeOf(
  reply: { tick?: Tick; refused: RowGroup[]; warnings?: RowGroup[]; inside?: Uint8Array },
  count: number,
  rows?: readonly number[],
): Outcome {
  const expand = (groups: RowGroup[] = []) =>
    groups.flatMap(({ code, message, rows: indexes }) =>
      Array.from(viewOf(Uint32Array, indexes))
        .filter((row) => row < count)
        .map((row) => ({ row: rows ? rows[row] : row, code, message })),
    );
  return {
    tick: reply.tick ?? 0,
    refused: expand(reply.refused),
    warnings: expand(reply.warnings),
    inside: [...viewOf(BigUint64Array, reply.inside)],
  };
}

export function refuseAll(rows: readonly number[], { code, message }: Refusal): Outcome {
  return { tick: 0, refused: rows.map((row) => ({ row, code, message })), warnings: [], inside: [] };
}

/** With `inDoubt`, the rows are refused as `unavailable` whatever the error's code. */
export function failure(rows: number, cause: unknown, inDoubt = false): Result {
  const error = cause instanceof KehaiError ? cause : new KehaiError("unavailable", messageOf(cause), cause);
  return { rows, outcome: refuseAll(range(rows), inDoubt ? { code: "unavailable", message: error.message } : error), error };
}

/** Joins the outcomes of different rows of one update. */
export function join(a: Outcome, b: Outcome): Outcome {
  return {
    tick: Math.max(a.tick, b.tick),
    refused: a.refused.concat(b.refused),
    warnings: a.warnings.concat(b.warnings),
    inside: a.inside.concat(b.inside),
  };
}

/** Makes one Ack of the updates of a batch, which are in order. If any failed, it throws the first error, with the Ack. */
export function ackOf(updates: readonly Result[]): Ack {
  const ack: Ack = { tick: 0, accepted: 0, refused: 0, errors: [], warnings: [], inside: [] };
  let first = 0;
  for (const { rows, outcome } of updates) {
    ack.tick = Math.max(ack.tick, outcome.tick);
    appendRows(ack.errors, outcome.refused, first);
    appendRows(ack.warnings, outcome.warnings, first);
    first += rows;
  }
  ack.inside = [...new BigUint64Array([...new Set(updates.flatMap(({ outcome }) => outcome.inside))]).sort()];
  ack.refused = ack.errors.length;
  ack.accepted = first - ack.refused;
  const error = updates.find((update) => update.error)?.error;
  if (error) throw Object.assign(error, { ack });
  return ack;
}

/** Appends rows in order, each once. */
function appendRows(all: RowError[], some: RowError[], first: number): void {
  for (const error of some.toSorted((a, b) => a.row - b.row)) {
    if (all.at(-1)?.row !== first + error.row) all.push({ ...error, row: first + error.row });
  }
}
