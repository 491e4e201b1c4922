import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { readStays, writeStays } from '../geofence/saved-stays.ts';
import type { FenceMark } from '../geofence/stay.ts';
import type { UptimeRecord } from '../geofence/uptime.ts';
import { packPositions, unpackPositions } from '../stream/blocks/position-block.ts';
import { type Entries, EntriesReader, EntriesWriter, valueAt } from '../stream/entries.ts';
import { readVehicle, writeVehicle } from '../vehicles/vehicle-row.ts';
import type { Comparer, PartitionProgress } from './comparer.ts';
import { file } from './groups.ts';
import type { Matcher } from './matcher.ts';
import { MovingFence } from './moving-fence.ts';
import { type Member, Pair } from './pair.ts';
import type { WaitingBlock } from './reorder-buffer.ts';

const PROGRESS_KEY = 'progress';
const VERSION_BYTES = 8;

interface Progress {
  version: number;
  partitions: PartitionProgress[];
  uptime: UptimeRecord;
}

/** The entries that bring a comparer back after a restart: its fences, its members, and the positions that wait. */
export class SavedComparer {
  readonly #comparer: Comparer;
  readonly #restored = new Map<string, Buffer>();
  #savedFences: readonly MovingFence[] = [];
  #savedBlocks: readonly WaitingBlock[] = [];

  constructor(comparer: Comparer) {
    this.#comparer = comparer;
  }

  restore(entries: Entries): void {
    for (const [index, key] of entries.keys.entries()) {
      const value = valueAt(entries, index);
      if (value.length > 0) this.#restored.set(key, Buffer.from(value));
      else this.#restored.delete(key);
    }
  }

  /** Call it once all entries have been restored, since they refer to one another. */
  resume(): void {
    const comparer = this.#comparer;
    const text = this.#restored.get(PROGRESS_KEY)?.toString();
    if (!text) return;
    const { version, partitions, uptime }: Progress = JSON.parse(text);
    comparer.version = version;
    Object.assign(comparer.partitions, partitions);
    Object.assign(comparer.uptime.record, uptime);
    comparer.setFences(
      this.#restoredOf('fence').map(([, value]) => new MovingFence(JSON.parse(value.toString()))),
    );
    for (const [serial, value] of this.#restoredOf('block').sort(([a], [b]) => Number(a) - Number(b))) {
      const positions = unpackPositions(Uint8Array.from(value.subarray(VERSION_BYTES)));
      comparer.buffer.add(positions, value.readDoubleLE(), Number(serial));
    }
    for (const matcher of comparer.matchers) readMembers(matcher, this.#restoredOf(kindOf(matcher)));
    this.#savedFences = comparer.fences;
    this.#savedBlocks = [...comparer.buffer.blocks];
    this.#restored.clear();
  }

  /** All that has changed since the last call. */
  takeEntries(): Entries {
    const { version, partitions, uptime, fences, buffer, matchers } = this.#comparer;
    const out = new EntriesWriter();
    if (fences !== this.#savedFences) {
      saveChanges(
        out,
        this.#savedFences,
        fences,
        (fence) => keyOf('fence', fence.version),
        (fence) => out.text(JSON.stringify(fence.saved)),
      );
    }
    saveChanges(
      out,
      this.#savedBlocks,
      buffer.blocks,
      (block) => keyOf('block', block.serial),
      (block) => {
        out.number(block.version);
        out.bytes(packPositions(block.positions));
      },
    );
    this.#savedFences = fences;
    this.#savedBlocks = [...buffer.blocks];
    for (const matcher of matchers) {
      const { unsaved, members } = matcher.book;
      for (const member of unsaved.splice(0)) {
        member.isSaved = true;
        const current = members.get(member.id);
        // One that was erased may be back already, and is then in the list a second time.
        if (current === member) writeMember(out, member);
        if (current === member || !current) out.end(keyOf(kindOf(matcher), member.id));
      }
    }
    out.text(JSON.stringify({ version, partitions, uptime: uptime.record } satisfies Progress));
    out.end(PROGRESS_KEY);
    return out.finish();
  }

  #restoredOf(kind: string): [name: string, value: Buffer][] {
    const prefix = keyOf(kind, '');
    return [...this.#restored]
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), value]);
  }
}

function keyOf(kind: string, name: string | number): string {
  return kind + KEY_SEPARATOR + name;
}

function kindOf({ waits }: Matcher): string {
  return waits ? 'waiting' : 'prompt';
}

/** For things that never change, but are replaced. */
function saveChanges<Item>(
  out: EntriesWriter,
  before: readonly Item[],
  after: readonly Item[],
  keyOfItem: (item: Item) => string,
  write: (item: Item) => void,
): void {
  const saved = new Map(before.map((item) => [keyOfItem(item), item]));
  for (const item of after) {
    const key = keyOfItem(item);
    if (saved.get(key) !== item) {
      write(item);
      out.end(key);
    }
    saved.delete(key);
  }
  for (const key of saved.keys()) out.end(key);
}

function writeMember(out: EntriesWriter, member: Member): void {
  out.sizedText(JSON.stringify(member.profile));
  out.count(Number(member.isUnsure));
  member.stays = member.pairs;
  writeVehicle(out, member);
  writeStays(out, member);
  for (const pair of member.pairs) {
    out.sizedText(pair.center.id);
    out.number(pair.timeMs);
    out.number(pair.receivedAtMs);
    out.count(pair.movingHops);
  }
}

function readMembers({ book }: Matcher, entries: [vehicleId: string, value: Buffer][]): void {
  const fences = new Map<number, FenceMark>(book.fences.map((fence) => [fence.version, fence]));
  const profiles = new Map<string, Profile>();
  const inputs = entries.map(([vehicleId, value]) => {
    const input = new EntriesReader(value);
    const text = input.sizedText();
    profiles.set(text, profiles.get(text) ?? JSON.parse(text));
    const member = book.memberFor(vehicleId, profiles.get(text) as Profile);
    member.isUnsure = input.count() === 1;
    readVehicle(input, member);
    readStays(input, member, (version) => fences.get(version) as FenceMark);
    file(member);
    return { member, input };
  });
  for (const { member, input } of inputs) {
    for (const stay of member.stays ?? []) {
      const center = book.members.get(input.sizedText()) as Member;
      const pair = Object.assign(new Pair(stay.fence as MovingFence, member, center), stay);
      pair.timeMs = input.number();
      pair.receivedAtMs = input.number();
      pair.movingHops = input.count();
      book.add(pair);
    }
  }
}
