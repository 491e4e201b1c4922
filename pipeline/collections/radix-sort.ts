const DIGIT_BITS = 11;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;

/** The keys from lowest to highest, and their values. Equal keys keep their order. Both arguments are used up. */
export function sortByKey(keys: Uint32Array, values: Uint32Array): [Uint32Array, Uint32Array] {
  let from: [Uint32Array, Uint32Array] = [keys, values];
  let to: [Uint32Array, Uint32Array] = [new Uint32Array(keys.length), new Uint32Array(keys.length)];
  let differences = 0;
  for (let place = 1; place < keys.length; place++) differences |= keys[place] ^ keys[0];
  for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
    if (((differences >>> shift) & DIGIT_MASK) === 0) continue;
    sortByDigit(shift, ...from, ...to);
    [from, to] = [to, from];
  }
  return from;
}

function sortByDigit(
  shift: number,
  keys: Uint32Array,
  values: Uint32Array,
  sortedKeys: Uint32Array,
  sortedValues: Uint32Array,
): void {
  const starts = new Int32Array(DIGIT_MASK + 2);
  for (let place = 0; place < keys.length; place++) starts[((keys[place] >>> shift) & DIGIT_MASK) + 1]++;
  for (let digit = 1; digit <= DIGIT_MASK; digit++) starts[digit] += starts[digit - 1];
  for (let place = 0; place < keys.length; place++) {
    const target = starts[(keys[place] >>> shift) & DIGIT_MASK]++;
    sortedKeys[target] = keys[place];
    sortedValues[target] = values[place];
  }
}
