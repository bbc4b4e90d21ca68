// Turns the SDK's values into what msgpack encodes, and back, by the tables in generated/codecs.ts.

import { Decoder, Encoder } from "@msgpack/msgpack";
import { KehaiError, messageOf } from "./errors.js";
import { MAX_NAME_BYTES } from "./generated/messages.js";

export interface Codec<T> {
  /** Checks a value, and returns it in the wire's form. That shares no memory with it, but for bytes. */
  write(value: T): unknown;
  /** Takes nil for the zero value. */
  read(raw: unknown): T;
}

/** A value of the wrong type. Its path grows as it is passed up. */
class Mismatch extends Error {
  path = "";

  constructor(want: string, got: unknown) {
    super(`want ${want}, got ${describe(got)}`);
  }
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (Array.isArray(value)) return `an array of ${value.length}`;
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

function under(step: string, error: unknown): unknown {
  if (error instanceof Mismatch) error.path = step + error.path;
  return error;
}

function scalar<T>(want: string, zero: T, fits: (value: unknown) => boolean, convert = (raw: unknown) => raw as T): Codec<T> {
  return {
    write(value) {
      if (!fits(value)) throw new Mismatch(want, value);
      return value;
    },
    read: (raw) => (raw == null ? zero : convert(raw)),
  };
}

export const boolean = scalar("true or false", false, (value) => typeof value === "boolean");
export const string = scalar("a string", "", (value) => typeof value === "string");
export const bytes = scalar<Uint8Array>("a Uint8Array", new Uint8Array(), (value) => value instanceof Uint8Array);
export const number = scalar("a number", 0, (value) => typeof value === "number", Number);
export const integer = scalar("a whole number", 0, Number.isSafeInteger, Number);

const MAX_UINT64 = 2n ** 64n - 1n;

/** A number will do only where it cannot have been rounded. */
export const uint64 = {
  write(value: bigint): bigint {
    const big = Number.isSafeInteger(value) ? BigInt(value) : value;
    if (typeof big !== "bigint" || big < 0n || big > MAX_UINT64) throw new Mismatch("a bigint from 0 to 2^64-1", value);
    return big;
  },
  read: (raw: unknown) => BigInt((raw ?? 0) as number | bigint),
};

export function list<T>(element: Codec<T>): Codec<ArrayLike<T>> {
  return {
    write(values) {
      if (typeof values !== "object" || typeof values?.length !== "number") throw new Mismatch("an array", values);
      const raw = new Array<unknown>(values.length);
      let i = 0;
      try {
        for (; i < raw.length; i++) raw[i] = element.write(values[i]);
      } catch (error) {
        throw under(`[${i}]`, error);
      }
      return raw;
    },
    read: (raw) => ((raw ?? []) as unknown[]).map(element.read),
  };
}

export function array<T>(element: Codec<T>, length: number): Codec<ArrayLike<T>> {
  const anyLength = list(element);
  return {
    write(values) {
      if (values?.length !== length) throw new Mismatch(`an array of ${length}`, values);
      return anyLength.write(values);
    },
    read: (raw) => anyLength.read(raw ?? new Array(length).fill(null)),
  };
}

export function record<T>(element: Codec<T>): Codec<Readonly<Record<string, T>>> {
  return {
    write(values) {
      if (typeof values !== "object" || Symbol.iterator in values) throw new Mismatch("a plain object", values);
      const entries = Object.entries(values).map(([key, value]) => {
        try {
          return [key, element.write(value)];
        } catch (error) {
          throw under(`.${key}`, error);
        }
      });
      return Object.fromEntries(entries);
    },
    read: (raw) => Object.fromEntries(Object.entries(raw ?? {}).map(([key, value]) => [key, element.read(value)])),
  };
}

/** A required key must be given. A defaulted one is zero if it is not, and an optional one stays undefined. */
type Field<T> = [name: keyof T & string, key: string, codec: Codec<unknown>, presence: "required" | "defaulted" | "optional"];

export function struct<T>(fields: Field<T>[]): Codec<T> {
  return {
    write(value) {
      if (typeof value !== "object" || value === null) throw new Mismatch("an object", value);
      const raw: Record<string, unknown> = {};
      for (const [name, key, codec, presence] of fields) {
        const given = value[name];
        if (given == null && presence !== "required") continue;
        try {
          const written = codec.write(given);
          if (presence !== "defaulted" || !isZero(written)) raw[key] = written;
        } catch (error) {
          throw under(`.${name}`, error);
        }
      }
      return raw;
    },
    read(raw) {
      const value: Record<string, unknown> = {};
      for (const [name, key, codec, presence] of fields) {
        const sent = (raw as Record<string, unknown> | undefined)?.[key];
        if (sent != null || presence !== "optional") value[name] = codec.read(sent);
      }
      return value as T;
    },
  };
}

function isZero(raw: unknown): boolean {
  return raw === 0 || raw === false || (raw as ArrayLike<unknown>).length === 0;
}

/** Writes a caller's argument, or throws `invalid` with the place in it that is wrong. */
export function write<T>(codec: Codec<T>, value: T, name: string): unknown {
  try {
    return codec.write(value);
  } catch (error) {
    throw error instanceof Mismatch ? new KehaiError("invalid", `${name}${error.path}: ${error.message}`) : error;
  }
}

/** Checks a caller's list, and returns a copy of it that is safe from later changes. */
export function copyAll<T>(codec: Codec<T>, values: ArrayLike<T>, name: string): T[] {
  return (write(list(codec), values, name) as unknown[]).map(codec.read);
}

/** Reports whether a name may go into a subject. */
export function isValidName(name: string): boolean {
  return typeof name === "string" && name.length <= MAX_NAME_BYTES && /^[\w-]+$/.test(name);
}

const encoder = new Encoder({ useBigInt64: true });
const decoder = new Decoder({ useBigInt64: true });

export function encode(raw: unknown): Uint8Array {
  return encoder.encode(raw);
}

export function decode<T>(read: (raw: unknown) => T, data: Uint8Array): T {
  try {
    return read(decoder.decode(data));
  } catch (error) {
    throw new KehaiError("invalid", `the reply is malformed: ${messageOf(error)}`, error);
  }
}
