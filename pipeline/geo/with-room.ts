/** The array itself if it is long enough, or else a longer copy, filled up with zeros. */
export function withRoom(values: Int32Array, length: number): Int32Array {
  if (length <= values.length) return values;
  const larger = new Int32Array(Math.ceil(1.25 * length));
  larger.set(values);
  return larger;
}
