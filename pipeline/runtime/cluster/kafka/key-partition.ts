const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

let scratch = Buffer.allocUnsafeSlow(1024);

/** The Java client's choice, by MurmurHash2. kafkajs has the same, in BigInt arithmetic that is far slower. */
export function partitionOfKey(key: string, partitionCount: number): number {
  if (partitionCount === 1) return 0;
  if (key.length * 3 > scratch.length) scratch = Buffer.allocUnsafeSlow(key.length * 3);
  const length = scratch.write(key);
  const tailBytes = length % 4;
  let hash = SEED ^ length;
  for (let at = 0; at < length - tailBytes; at += 4) {
    const word = Math.imul(scratch.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (tailBytes > 0) hash = Math.imul(hash ^ scratch.readUIntLE(length - tailBytes, tailBytes), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitionCount;
}
