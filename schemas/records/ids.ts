const TIME_DIGITS = 9;
const LANE_DIGITS = 6;
const ID_LENGTH = TIME_DIGITS + 3 * LANE_DIGITS;
const DIGITS = Buffer.from('0123456789abcdefghijklmnopqrstuv');
const BASE = 32;

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);
const lanes = new Int32Array(3);
const id = Buffer.alloc(ID_LENGTH);

/**
 * An id that derives from its cause, so that deciding the same thing twice gives the same id. It starts with
 * the time, which makes it cheap to index and lets it be found in a history that is arranged by time.
 *
 * The rest is a 90-bit hash, built from MurmurHash3's steps. It only has to tell apart the things of one millisecond.
 * SHA-256 would cost more than judging and storing the position. Ids are stored, so this function must never change.
 */
export function derivedId(timeMs: number, ...causes: (string | number)[]): string {
  lanes[0] = 0x243f6a88;
  lanes[1] = 0x13198a2e;
  lanes[2] = 0x299f31d0;
  for (const cause of causes) {
    if (typeof cause === 'string') {
      mix(cause.length);
      for (let at = 0; at < cause.length; at += 2) {
        mix(cause.charCodeAt(at) | (at + 1 < cause.length ? cause.charCodeAt(at + 1) << 16 : 0));
      }
    } else {
      double[0] = cause;
      mix(doubleWords[0]);
      mix(doubleWords[1]);
    }
  }
  for (let round = 0; round < 3; round++) mix(round);
  writeDigits(Math.floor(timeMs / BASE ** LANE_DIGITS), 0, TIME_DIGITS - LANE_DIGITS);
  writeDigits(timeMs, TIME_DIGITS - LANE_DIGITS, LANE_DIGITS);
  for (let lane = 0; lane < 3; lane++) {
    writeDigits(lanes[lane] ^ (lanes[lane] >>> 16), TIME_DIGITS + lane * LANE_DIGITS, LANE_DIGITS);
  }
  return id.toString('latin1');
}

/** How the ids of this time begin. Ids sort by it. */
export function idPrefixOf(timeMs: number): string {
  return Math.min(Math.max(0, Math.floor(timeMs)), BASE ** TIME_DIGITS - 1)
    .toString(BASE)
    .padStart(TIME_DIGITS, '0');
}

/** NaN if this is no id of ours. */
export function timeOfId(text: string): number {
  const isWellFormed = text.length === ID_LENGTH && /^[0-9a-v]+$/.test(text);
  return isWellFormed ? Number.parseInt(text.slice(0, TIME_DIGITS), BASE) : Number.NaN;
}

/** The hash is three 32-bit lanes. Each is mixed with the one before, so that a difference spreads to all three. */
function mix(word: number): void {
  const scrambled = Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
  lanes[0] = Math.imul(rotate(lanes[0] ^ scrambled, 13), 0x85ebca6b) + lanes[2];
  lanes[1] = Math.imul(rotate(lanes[1] ^ lanes[0], 17), 0xc2b2ae35) + scrambled;
  lanes[2] = Math.imul(rotate(lanes[2] ^ lanes[1], 15), 0x9e3779b1) + lanes[0];
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

/** Writes the low bits of the value, five to a digit. */
function writeDigits(value: number, start: number, count: number): void {
  for (let digit = 0; digit < count; digit++)
    id[start + digit] = DIGITS[(value >>> (5 * (count - 1 - digit))) & 31];
}
