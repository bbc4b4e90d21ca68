// Columns are little-endian, as typed arrays are on every processor that the SDK accepts.

interface ArrayType<A> {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): A;
  readonly BYTES_PER_ELEMENT: number;
}

const NONE = new Uint8Array();

export function bytesOf(column: ArrayBufferView): Uint8Array {
  return new Uint8Array(column.buffer, column.byteOffset, column.byteLength);
}

/** Reads a column's bytes as numbers. It copies them only if they are not aligned. */
export function viewOf<A>(type: ArrayType<A>, bytes: Uint8Array = NONE): A {
  const aligned = bytes.byteOffset % type.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new type(aligned.buffer, aligned.byteOffset, Math.floor(bytes.length / type.BYTES_PER_ELEMENT));
}

/** Reads a column of positions, whose width is told by its length. */
export function positionsOf(bytes: Uint8Array | undefined, rows: number): Float32Array | Float64Array {
  return bytes?.length === 24 * rows ? viewOf(Float64Array, bytes) : viewOf(Float32Array, bytes);
}

/** Returns x in whole thousandths, with ties going to the even one, as a world keeps it. */
export function thousandths(x: number): number {
  const rounded = Math.round(x * 1000);
  return rounded - x * 1000 === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** Reports whether a float32 is sure to keep every thousandth of each coordinate. */
export function areNarrow(coordinates: ArrayLike<number>): boolean {
  for (let i = 0; i < coordinates.length; i++) {
    if (Math.abs(coordinates[i]) >= 16383) return false;
  }
  return true;
}

/** Returns a column of positions that a world rounds as it would the coordinates themselves. */
export function packPositions(coordinates: Float32Array | Float64Array, narrow: boolean): Uint8Array {
  if (!narrow || coordinates instanceof Float32Array) return new Uint8Array(bytesOf(coordinates));
  const column = new Float32Array(coordinates.length);
  for (let i = 0; i < column.length; i++) column[i] = thousandths(coordinates[i]) * 0.001;
  return bytesOf(column);
}
