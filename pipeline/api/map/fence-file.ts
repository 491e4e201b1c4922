import type { FenceFileQuery, FenceFileReceipt } from '../../../schemas/fence-import.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import type { Mapping } from '../../../schemas/mapping.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import type { Access } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { storedFence } from '../../fences/fences.ts';
import { readFenceFile } from '../../files/fence-file.ts';
import { FENCE_MAPPING_FIELDS } from '../../files/fence-mapping.ts';
import { importFences } from '../../files/import-fences.ts';
import { fileOf } from '../../files/input-file.ts';
import { readRecordsFile } from '../../files/records-file.ts';
import { createShape } from '../../geo/shape.ts';
import { readMapping } from '../../positions/read-mapping.ts';
import type { Context } from '../../stream/context.ts';
import { parseJson, Unreadable } from '../../text/json-text.ts';
import { Extent } from './extent.ts';

let isReading = false;

/** Saves all the fences of a file or none. One file at a time, since each is held whole, many times its size. */
export async function saveFenceFile(
  context: Context,
  access: Access,
  bytes: Buffer,
  options: FenceFileQuery,
): Promise<FenceFileReceipt> {
  if (isReading) throw new Refusal('busy', 'Another file is being read. Send this one again shortly.');
  isReading = true;
  try {
    const warnings: string[] = [];
    const warn = (warning: string): void => void warnings.push(warning);
    const { encoding, layer } = options;
    const input = { ...fileOf(bytes), encoding, layer, maxBytes: LIMITS.bodyBytes };
    const file = await readRecordsFile(input, { mapping: mappingOf(options), warn });
    const { items, skipped } = await readFenceFile(file, {
      timeZone: context.settings.timeZone,
      radiusMeters: options.radiusMeters,
      idField: options.idField,
      nameField: options.nameField,
      plainFields: options.plainFields,
      warn,
      idPrefix: options.idPrefix,
      ignoresIds: options.noIds,
      skipsInvalid: options.skipInvalid,
      convertPlace: options.swapAxes ? (x, y) => [y, x] : undefined,
    });
    const { receipt, fences } = await importFences(context, access, items, options);
    const extent = new Extent();
    const pacer = new Pacer();
    for (const fence of fences) {
      if (pacer.isDue()) await pacer.pause();
      if (!fence.geometry) continue;
      const saved = options.preview ? undefined : storedFence(context, fence);
      extent.add((saved?.shape ?? createShape(fence.geometry, fence.radiusMeters)).box);
    }
    return {
      saved: options.preview ? 0 : fences.length,
      skipped: skipped.count,
      reasons: skipped.examples,
      ...receipt,
      warnings: [...warnings, ...receipt.warnings],
      bounds: extent.bounds,
    };
  } finally {
    isReading = false;
  }
}

function mappingOf({ mapping }: FenceFileQuery): Mapping | undefined {
  if (!mapping) return undefined;
  const value = parseJson(mapping.trim());
  if (value instanceof Unreadable)
    throw new Refusal('invalid', value.reason.replace('input', 'mapping'), 'mapping');
  return readMapping(value, FENCE_MAPPING_FIELDS);
}
