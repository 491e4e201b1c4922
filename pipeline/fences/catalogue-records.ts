import type { Fence } from '../../schemas/fence.ts';
import type { StoredKey } from '../../schemas/key.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { Registration } from '../../schemas/vehicle.ts';

/** Both are 0 for a fence from before they were kept. */
export interface FenceTimes {
  createdAtMs: number;
  /** When it was last given another shape, rule or set of vehicles. */
  drawnAtMs: number;
}

/** A record of the catalogue topic. A missing value deletes. */
export type CatalogueEntry =
  | { kind: 'fence'; owner: string; id: string; value?: Fence; text?: string; times?: FenceTimes }
  | { kind: 'vehicle'; id: string; value?: Registration }
  | { kind: 'key'; id: string; value?: StoredKey }
  /** Whose fence a key of the users' Kafka topic last held: the null that deletes it cannot say. */
  | { kind: 'kafka-owner'; id: string; value?: string };

export interface CatalogueRecord {
  topic: 'catalogue';
  key: string;
  value: string | null;
}

const decoder = new TextDecoder();

export function writeEntry(entry: CatalogueEntry): CatalogueRecord {
  const key = [entry.kind, entry.id, ...(entry.kind === 'fence' ? [entry.owner] : [])].join(KEY_SEPARATOR);
  if (entry.value === undefined) return { topic: 'catalogue', key, value: null };
  const times = entry.kind === 'fence' ? entry.times : undefined;
  const text = JSON.stringify(entry.value);
  return {
    topic: 'catalogue',
    key,
    value: times ? `[${times.createdAtMs},${times.drawnAtMs},${text}]` : text,
  };
}

export function readEntry(key: string, value: Uint8Array | null): CatalogueEntry {
  const [kind, id, owner] = key.split(KEY_SEPARATOR);
  const text = value ? decoder.decode(value) : undefined;
  if (!text?.startsWith('['))
    return { kind, id, owner, value: text && JSON.parse(text), text } as CatalogueEntry;
  const [createdAtMs, drawnAtMs, fence] = JSON.parse(text);
  const times = { createdAtMs, drawnAtMs };
  return { kind: 'fence', id, owner, value: fence, text: text.slice(text.indexOf('{'), -1), times };
}

export function fenceEntry(fence: Fence): CatalogueEntry {
  return { kind: 'fence', owner: fence.owner ?? NO_OWNER, id: fence.id, value: fence };
}
