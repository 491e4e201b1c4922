import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { LIMITS } from '../../../schemas/limits.ts';
import type { FenceFileQuery, FenceFileReceipt } from '../../../schemas/map.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import { NO_OWNER } from '../../../schemas/scalars.ts';
import type { Access } from '../../access/access.ts';
import { saveFences } from '../../fences/fences.ts';
import { readFenceFile } from '../../files/fence-file.ts';
import { CHUNK_BYTES, fileText } from '../../files/file-text.ts';
import { checkNoIdClash } from '../../files/id-clashes.ts';
import { readRecordsFile } from '../../files/records-file.ts';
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
    const { fences, unplacedTethers, skipped } = await readFenceFile(file, {
      timeZone: context.settings.timeZone,
      radiusMeters: options.radiusMeters,
      idField: options.idField,
      nameField: options.nameField,
      idPrefix: options.idPrefix,
      ignoresIds: options.noIds,
      skipsInvalid: options.skipInvalid,
      convertPlace: options.swapAxes ? (x, y) => [y, x] : undefined,
    });
    await context.syncCatalogue();
    if (!options.replace) {
      await checkNoIdClash(
        fences,
        ({ id = '', owner }) => context.catalogue.fence(access.owner ?? owner ?? NO_OWNER, id)?.definition,
      );
    }
    const saved = await saveFences(context, access, [...unplacedTethers, ...fences]);
    const extent = new Extent();
    for (const { owner = NO_OWNER, id } of saved.fences) {
      const box = context.catalogue.fence(owner, id)?.shape.box;
      if (box) extent.add(box);
    }
    return {
      saved: saved.fences.length,
      skipped: skipped.count,
      reasons: skipped.examples,
      warnings: saved.warnings,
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
