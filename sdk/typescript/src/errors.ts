import type { Ack, Code, Refusal } from "./generated/messages.js";

/** Why a call as a whole failed. A bad row or query is no such failure: it is refused in the `Ack`, or in its own answer. */
export class KehaiError extends Error {
  override readonly name = "KehaiError";
  /** Codes are stable. Messages are for people, and may change. */
  readonly code: Code;
  /** After a change, what came of each row. One refused as `unavailable` may or may not have been applied. */
  ack?: Ack;
  /** With `unavailable`: the leader has the change, and will apply it as soon as it can. */
  held = false;

  constructor(code: Code, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}

/** A request that must be split. */
export class TooLarge extends KehaiError {
  /** `copies` counts those that were sent before the server lowered its limit. */
  constructor(readonly copies: number) {
    super("limit", "it is too large for one NATS message");
  }
}

export function refused(refusal: Refusal, cause?: unknown): KehaiError {
  return Object.assign(new KehaiError(refusal.code, refusal.message, cause), { held: refusal.held ?? false });
}

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof KehaiError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns an answer, or throws its refusal. */
export function unrefused<A extends { error?: Refusal | undefined }>(answer: A): A {
  if (answer.error) throw refused(answer.error);
  return answer;
}
