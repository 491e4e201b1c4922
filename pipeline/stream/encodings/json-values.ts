// How the values that JSON has no type for are written, whichever format they come in.

const MAX_DECIMAL_BYTES = 64;
const MAX_DECIMAL_SCALE = 200;
const MAX_EXACT_DIGITS = 15;

/** Text, where a number would lose digits. */
export function wholeNumber(value: bigint): number | string {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : String(value);
}

/** The shortest decimal that means this 32-bit float, so that 12.1 does not arrive as 12.100000381469727. */
export function shortFloat(value: number): number {
  for (let digits = 6; digits < 10; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** `unscaled` is big-endian, in two's complement. Text, where a number would lose digits. */
export function decimal(unscaled: Buffer, scale: number): number | string {
  if (unscaled.length > MAX_DECIMAL_BYTES || !(Math.abs(scale) <= MAX_DECIMAL_SCALE))
    throw new Error('a decimal has too many digits');
  const value = BigInt.asIntN(8 * unscaled.length, BigInt(`0x0${unscaled.toString('hex')}`));
  if (scale <= 0) return wholeNumber(value * 10n ** BigInt(-scale));
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
  const [whole, fraction] = [digits.slice(0, -scale), digits.slice(-scale).replace(/0+$/, '')];
  const text = `${value < 0n ? '-' : ''}${whole}${fraction && '.'}${fraction}`;
  return whole.length + fraction.length <= MAX_EXACT_DIGITS ? Number(text) : text;
}

/** ISO 8601 in UTC. Undefined for a time that no date can hold, such as the largest long, which stands for "never". */
export function isoTime(timeMs: number): string | undefined {
  return new Date(timeMs).toJSON() ?? undefined;
}
