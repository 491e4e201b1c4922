import { rowNumbers } from './rows.ts';

const DIGIT_BITS = 11;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;

/** The places of the keys, from the lowest key to the highest. Equal keys keep their order. */
export function sortByKey(keys: Uint32Array): Uint32Array {
  let order = rowNumbers(keys.length);
  let spare: Uint32Array = new Uint32Array(keys.length);
  const starts = new Uint32Array(DIGIT_MASK + 2);
  let differences = 0;
  for (let place = 1; place < keys.length; place++) differences |= keys[place] ^ keys[0];

  for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
    if (((differences >>> shift) & DIGIT_MASK) === 0) continue;
    starts.fill(0);
    for (let place = 0; place < keys.length; place++) starts[((keys[place] >>> shift) & DIGIT_MASK) + 1]++;
    for (let digit = 1; digit <= DIGIT_MASK; digit++) starts[digit] += starts[digit - 1];
    for (let place = 0; place < keys.length; place++) {
      spare[starts[(keys[order[place]] >>> shift) & DIGIT_MASK]++] = order[place];
    }
    [order, spare] = [spare, order];
  }
  return order;
}
