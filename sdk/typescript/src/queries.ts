import { type Codec, decode, encode, list, write } from "./codec.js";
import { KehaiError, refused, TooLarge, unrefused } from "./errors.js";
import * as codecs from "./generated/codecs.js";
import { type Fresh, MAX_QUERIES, type QueryType, type Refusal, type Stamp, VERSION } from "./generated/messages.js";
import { HEDGE_GROWTH, Latency, MIN_HEDGE_MS, roundTrip, timeoutOf } from "./request.js";
import { inParallel, type Scope } from "./scope.js";
import type { World } from "./world.js";

// NATS gives a request to a pathfinder at random, stuck or not. So after a silence of MIN_HEDGE_MS, plus
// HEDGE_FACTOR times what such queries usually take, the request is sent again, and the first answer counts.
// The first silence is at most MAX_HEDGE_MS, or a fifth of the call's time if that is more.
export const HEDGE_FACTOR = 3;
const MAX_HEDGE_MS = 2000;
/** How often a request is sent to pathfinders that are overloaded or too far behind. More would only add to their load. */
const MAX_OVERLOAD_TRIES = 3;
/** How many requests of one call are in flight at once. */
const MAX_REQUESTS = 4;

/** A type of query, with a first guess at the time that one takes. */
export interface Kind<Q, A> {
  type: QueryType;
  query: Codec<Q>;
  answer: Codec<A>;
  guessMs: number;
}

function kind<Q, A>(type: QueryType, query: Codec<Q>, answer: Codec<A>, guessMs: number): Kind<Q, A> {
  return { type, query, answer, guessMs };
}

export const kinds = {
  sample: kind("sample", codecs.SampleQuery, codecs.SampleAnswer, 0.1),
  path: kind("path", codecs.PathQuery, codecs.PathAnswer, 5),
  best: kind("best", codecs.BestQuery, codecs.BestAnswer, 1),
  release: kind("release", codecs.ReleaseQuery, codecs.ReleaseAnswer, 1),
  explain: kind("explain", codecs.ExplainQuery, codecs.ExplainAnswer, 5),
  links: kind("links", codecs.LinksQuery, codecs.LinksAnswer, 5),
  nearest: kind("nearest", codecs.NearestQuery, codecs.NearestAnswer, 0.02),
  ray: kind("ray", codecs.RayQuery, codecs.RayAnswer, 0.02),
  slide: kind("slide", codecs.SlideQuery, codecs.SlideAnswer, 0.02),
  random: kind("random", codecs.RandomQuery, codecs.RandomAnswer, 1),
  nearby: kind("nearby", codecs.NearbyQuery, codecs.NearbyAnswer, 1),
  level: kind("level", codecs.LevelQuery, codecs.LevelAnswer, 50),
  agents: kind("agents", codecs.AgentsQuery, codecs.AgentsAnswer, 10),
  obstacles: kind("obstacles", codecs.ListQuery, codecs.ObstacleListAnswer, 10),
  patches: kind("patches", codecs.ListQuery, codecs.PatchListAnswer, 10),
  watch: kind("watch", codecs.WatchQuery, codecs.WatchAnswer, 0.1),
  status: kind("status", codecs.StatusQuery, codecs.Status, 200),
  frame: kind("frame", codecs.FramePageQuery, codecs.FramePage, 20),
  /** Waiting for a frame takes up to a tick longer. */
  nextFrame: kind("frame", codecs.FramePageQuery, codecs.FramePage, 100),
};

/** Who answers a request, where that is not any pathfinder. */
export interface Destination {
  service?: string;
  subjects: string[];
  absentMs?: number;
}

interface Answers<A> {
  error: Refusal | undefined;
  answers: A[];
}

/** Asks a world's pathfinders. */
export class Queries {
  readonly #latencies = new Map<unknown, Latency>();

  constructor(readonly world: World) {}

  latency<Q, A>(kind: Kind<Q, A>): Latency {
    const latency = this.#latencies.get(kind) ?? new Latency(kind.guessMs);
    this.#latencies.set(kind, latency);
    return latency;
  }

  /** Answers a batch of any size. */
  async ask<Q extends Fresh, A extends Stamp>(scope: Scope, kind: Kind<Q, A>, queries: readonly Q[]): Promise<A[]> {
    const written = write(list(kind.query), queries, "queries") as { max_age_ms?: number }[];
    const { maxAgeMs } = this.world.settings;
    if (maxAgeMs > 0) for (const query of written) query.max_age_ms ??= maxAgeMs;
    const parts: A[][] = [];
    let next = 0;
    await inParallel(Math.min(MAX_REQUESTS, Math.ceil(written.length / MAX_QUERIES)), async () => {
      for (let part = next++; part * MAX_QUERIES < written.length; part = next++) {
        parts[part] = await this.#askInRequests(scope, kind, written.slice(part * MAX_QUERIES, (part + 1) * MAX_QUERIES));
      }
    });
    return parts.flat();
  }

  /** Asks a single query, whose refusal is the call's error. */
  async askOne<Q, A extends Stamp>(scope: Scope, kind: Kind<Q, A>, query: Q, to?: Destination): Promise<A> {
    const [answer] = await this.#send(scope, kind, [write(kind.query, query, "query")], to);
    return unrefused(answer);
  }

  /** Answers queries in as many requests as their size and their answers' size call for. */
  async #askInRequests<Q, A extends Stamp>(scope: Scope, kind: Kind<Q, A>, queries: unknown[]): Promise<A[]> {
    const answers: A[] = [];
    for (let n = queries.length; answers.length < queries.length; ) {
      const some = queries.slice(answers.length, answers.length + n);
      try {
        const got = await this.#send(scope, kind, some);
        answers.push(...got);
        // If they did not all fit, don't have the pathfinder work out much more than it can send.
        n = 2 * got.length;
      } catch (error) {
        if (!(error instanceof TooLarge)) throw error;
        n = Math.ceil(some.length / 2);
        if (some.length > 1) continue;
        const message = `the query is larger than one NATS message, ${this.world.connection.maxPayload} bytes`;
        answers.push(kind.answer.read({ error: { code: "limit", message } }));
        n = queries.length;
      }
    }
    return answers;
  }

  /** Sends one request, and returns the answers to one or more of its leading queries. */
  async #send<Q, A extends Stamp>(scope: Scope, kind: Kind<Q, A>, queries: unknown[], to?: Destination): Promise<A[]> {
    const latency = this.latency(kind);
    const patienceMs = Math.max(MAX_HEDGE_MS, (scope.deadline - performance.now()) / 5);
    let last: Answers<A> | undefined;
    let refusals = 0;
    try {
      const { reply, tookMs } = await roundTrip<Answers<A>>(this.world, scope, {
        service: to?.service ?? "pathfinder",
        subjects: to?.subjects ?? [this.world.subject(`query.${kind.type}`)],
        absentMs: to?.absentMs ?? this.world.settings.absentTimeoutMs,
        resendMs: Math.min(MIN_HEDGE_MS + HEDGE_FACTOR * latency.usualMs * queries.length, patienceMs),
        growth: HEDGE_GROWTH,
        encode: (leftMs) => encode({ v: VERSION, timeout_ms: timeoutOf(leftMs), queries }),
        decode: (data) => decode((raw) => readAnswers(kind.answer, raw), data),
        retry(reply) {
          last = reply;
          const refusal = sharedRefusal(reply);
          const strained = refusal?.code === "overloaded" || refusal?.code === "too_old";
          return refusal?.code === "not_ready" || (strained && ++refusals < MAX_OVERLOAD_TRIES) ? refusal : undefined;
        },
      });
      const answers = checked(reply, queries.length);
      latency.observe(tookMs / queries.length);
      return answers;
    } catch (error) {
      // If time ran out after a refusal, that refusal says more.
      if (scope.timedOut && last && sharedRefusal(last)) return checked(last, queries.length);
      throw error;
    }
  }
}

function readAnswers<A>(codec: Codec<A>, raw: unknown): Answers<A> {
  const { error, answers } = raw as { error?: unknown; answers?: unknown[] };
  return { error: error ? codecs.Refusal.read(error) : undefined, answers: (answers ?? []).map(codec.read) };
}

function checked<A>({ error, answers }: Answers<A>, queries: number): A[] {
  if (error) throw refused(error);
  if (answers.length === 0 || answers.length > queries) {
    throw new KehaiError("invalid", `the reply has ${answers.length} answers to ${queries} queries`);
  }
  return answers;
}

/** Returns the error that refuses a whole response, or that all its answers have. */
function sharedRefusal({ error, answers }: Answers<Stamp>): Refusal | undefined {
  const first = answers[0]?.error;
  return error ?? (answers.every((answer) => answer.error?.code === first?.code) ? first : undefined);
}
