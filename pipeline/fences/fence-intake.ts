import { NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Batch, OutgoingRecord } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { kafkaSource, rejectionRecord } from '../stream/rejections.ts';
import { inputText, parseJson, Unreadable } from '../text/json-text.ts';
import { idFault, show } from '../text/values.ts';
import type { Catalogue } from './catalogue.ts';
import { type CatalogueEntry, fenceEntry } from './catalogue-records.ts';
import { keepReplaced, markEdits, writeDatedEntry } from './edit-catalogue.ts';
import { withinLimits } from './fence-limits.ts';
import { withFenceLocks } from './fence-locks.ts';
import { type FenceOptions, readFence } from './read-fence.ts';
import { tetherCenters } from './tethers.ts';

const decoder = new TextDecoder();

/**
 * Checks the users' fences topic and copies it into the catalogue. Were that topic the catalogue itself, a bad
 * record would replace a good fence at the next compaction.
 */
export async function takeInFences({ partition, records }: Batch, context: Context): Promise<void> {
  const texts = records.map(({ value }) => (value ? decoder.decode(value).trim() : 'null'));
  const values = texts.map((text) => (text === 'null' ? null : parseJson(text)));
  const [centers] = await Promise.all([tetherCenters(context, values), context.syncCatalogue()]);
  const warnings = new Set<string>();
  const options: FenceOptions = {
    timeZone: context.settings.timeZone,
    lastPosition: (id) => centers.get(id),
    warn: (warning) => warnings.add(warning),
  };
  const owners = new Map<string, string>();
  const readings = records.map((record, index): CatalogueEntry[] | Refusal => {
    try {
      return entriesFor(record.key, values[index], options, owners, context.catalogue);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  });
  const rejections: OutgoingRecord[] = [];
  const entries = (await withinLimits(context, readings)).flatMap((reading, index) => {
    if (!(reading instanceof Refusal)) return reading;
    const input = inputText(texts[index]);
    const source = kafkaSource(context, 'fences', partition, records[index]);
    rejections.push(rejectionRecord(context, { reason: reading.message, input, serial: 0, ...source }));
    return [];
  });
  // A record has no reply that could carry these.
  for (const warning of warnings) context.logger.warn(`On the fences topic, ${warning}`);
  const edited = entries.filter((entry) => entry.kind === 'fence');
  await withFenceLocks(context, edited, async () => {
    await keepReplaced(context, entries);
    await context.runtime.log.append([
      ...entries.map((entry) => writeDatedEntry(context.catalogue, entry)),
      ...rejections,
    ]);
  });
  await markEdits(context);
}

/** `owners` holds whose fence each key named earlier in the same batch. */
function entriesFor(
  key: string | null,
  value: unknown,
  options: FenceOptions,
  owners: Map<string, string>,
  catalogue: Catalogue,
): CatalogueEntry[] {
  if (value instanceof Unreadable) throw new Refusal('invalid', value.reason);
  const fault = key === null && value !== null ? undefined : idFault(key);
  if (fault) throw new Refusal('invalid', `the record's key ${fault}`);
  const fence = value === null ? undefined : readFence(value, { ...options, fallbackId: key ?? undefined });
  const id = fence?.id ?? (key as string);
  if (key !== null && key !== id) {
    throw new Refusal('invalid', `the record's key must be the fence's id, ${show(id)}, but is ${show(key)}`);
  }
  const ownerBefore = owners.get(id) ?? catalogue.kafkaOwnerOf(id) ?? NO_OWNER;
  // The owner is remembered past a delete, so that reading that record again cannot delete the admin's fence.
  if (!fence) return [{ kind: 'fence', owner: ownerBefore, id }];
  const owner = fence.owner ?? NO_OWNER;
  owners.set(id, owner);
  return owner === ownerBefore
    ? [fenceEntry(fence)]
    : [fenceEntry(fence), { kind: 'kafka-owner', id, value: fence.owner }];
}
