import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { FenceFileQuery, FenceFileReceipt } from '../../../schemas/fence-import.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import type { Access } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { storedFence } from '../../fences/fences.ts';
import { readFenceFile } from '../../files/fence-file.ts';
import { CHUNK_BYTES, fileText } from '../../files/file-text.ts';
import { importFences } from '../../files/import-fences.ts';
import { readRecordsFile } from '../../files/records-file.ts';
import { createShape } from '../../geo/shape.ts';
import type { Context } from '../../stream/context.ts';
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
    const file = await readRecordsFile(
      fileText(partsOf(bytes), options.encoding ?? 'utf-8', LIMITS.bodyBytes),
    );
    const warnings: string[] = [];
    const { items, skipped } = await readFenceFile(file, {
      timeZone: context.settings.timeZone,
      radiusMeters: options.radiusMeters,
      idField: options.idField,
      nameField: options.nameField,
      plainFields: options.plainFields,
      warn: (warning) => warnings.push(warning),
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

/** In parts, with a turn for other requests after each. */
async function* partsOf(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield bytes.subarray(start, start + CHUNK_BYTES);
    await yieldToOthers();
  }
}
