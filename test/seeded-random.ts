import fc from 'fast-check';

/** A stand-in for `Math.random` that repeats from its seed. */
export function seededRandom(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed, numRuns: 10_007 });
  let drawn = 0;
  // Each lap is shifted by the golden ratio, so that none repeats another.
  return () =>
    (numbers[drawn % numbers.length] / 2 ** 30 + 0.618033988749895 * Math.floor(drawn++ / numbers.length)) %
    1;
}
