import { Latch } from "../scope.js";
import { type Body, groundOf, subjectsOf } from "./part.js";

/** Hands out sequence numbers, and remembers each removal for as long as an earlier update is under way. */
export class Sequence {
  #last = 0;
  /** Ascending, as a Set keeps them. */
  readonly #underWay = new Set<number>();
  /** Both in order of `seq`. */
  readonly #removals: { seq: number; body: Body }[] = [];
  readonly #waiters: { seq: number; latch: Latch }[] = [];

  /** Numbers an update, which must be ended with `finish`. */
  begin(body: Body): number {
    const seq = ++this.#last;
    if (this.#underWay.size > 0 && (body.op === "remove" || groundOf(body).some((change) => change.remove)))
      this.#removals.push({ seq, body });
    this.#underWay.add(seq);
    return seq;
  }

  finish(seq: number): void {
    this.#underWay.delete(seq);
    const oldest = this.settled + 1;
    while (this.#removals[0]?.seq <= oldest) this.#removals.shift();
    while (this.#waiters[0]?.seq <= oldest) this.#waiters.shift()?.latch.open();
  }

  /** The number up to which every update has ended. */
  get settled(): number {
    for (const oldest of this.#underWay) return oldest - 1;
    return this.#last;
  }

  /** Returns a promise of the end of every update before the last, or undefined if they have ended. */
  afterEarlier(): Promise<void> | undefined {
    return this.#before(this.#last);
  }

  /** The same for every update so far. */
  afterAll(): Promise<void> | undefined {
    return this.#before(this.#last + 1);
  }

  #before(seq: number): Promise<void> | undefined {
    if (this.settled + 1 >= seq) return undefined;
    const latch = new Latch();
    this.#waiters.push({ seq, latch });
    return latch.opened;
  }

  /** Returns what updates after that one have removed, as `subjectsOf` names it. */
  removedAfter(seq: number): Set<bigint | string> {
    const removed = new Set<bigint | string>();
    for (const { body } of this.#removals.filter((removal) => removal.seq > seq)) {
      const subjects = subjectsOf(body);
      for (let row = 0; row < subjects.length; row++) {
        if (body.op === "remove" || groundOf(body)[row].remove) removed.add(subjects[row]);
      }
    }
    return removed;
  }
}
