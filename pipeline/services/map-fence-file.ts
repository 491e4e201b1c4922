import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Fence } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import type { FenceFileQuery, FenceFileReceipt } from '../../schemas/map.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import { readFenceFile } from '../formats/files/fence-file.ts';
import { readRecordsFile } from '../formats/files/records-file.ts';
import { SetAside } from '../formats/files/set-aside.ts';
import type { Chunks } from '../formats/files/text-chunks.ts';
import { show } from '../formats/values.ts';
import type { Context } from '../runner/context.ts';
import type { Access } from './access.ts';
import { saveFences } from './fences.ts';
import { boundsOf } from './map-start.ts';

const unzip = promisify(gunzip);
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
    const file = await readRecordsFile(textOf(await unpack(bytes), options.encoding));
    const { fences, unplacedTethers, skipped } = readFenceFile(file, {
      timeZone: context.settings.timeZone,
      radiusMeters: options.radiusMeters,
      idField: options.idField,
      nameField: options.nameField,
      idPrefix: options.idPrefix,
      ignoresIds: options.noIds,
      skipsInvalid: options.skipInvalid,
      convertPlace: options.swapAxes ? (x, y) => [y, x] : undefined,
    });
    if (!options.replace) await checkNoClash(context, access, fences);
    const saved = await saveFences(context, access, [...unplacedTethers, ...fences]);
    const boxes = saved.fences.flatMap(
      ({ owner = NO_OWNER, id }) => context.catalogue.fence(owner, id)?.shape.box ?? [],
    );
    return {
      saved: saved.fences.length,
      skipped: skipped.count,
      reasons: skipped.examples,
      warnings: saved.warnings,
      bounds: boundsOf(boxes),
    };
  } finally {
    isReading = false;
  }
}

async function unpack(bytes: Buffer): Promise<Buffer> {
  const signature = bytes.toString('latin1', 0, 4);
  if (signature === 'PK\x03\x04') {
    throw new Refusal('invalid', 'it is a ZIP archive: unzip a KMZ file first, and save a workbook as CSV');
  }
  if (!signature.startsWith('\x1f\x8b')) return bytes;
  return unzip(bytes, { maxOutputLength: LIMITS.bodyBytes }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE'
      ? new Refusal('too-large', `it unpacks to over ${LIMITS.bodyBytes / 2 ** 20} MiB: use fenceline import`)
      : new Refusal('invalid', 'its gzip data is damaged or cut short');
  });
}

async function* textOf(bytes: Buffer, encoding = 'utf-8'): Chunks {
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal('invalid', `it is not ${encoding} text: name its encoding with --encoding`, 'encoding');
  }
  yield text;
}

/** Map programs number a layer's features, so two unrelated files often share ids. */
async function checkNoClash(context: Context, access: Access, fences: readonly Fence[]): Promise<void> {
  await context.syncCatalogue();
  const clashes = new SetAside();
  for (const { id, name, owner, geometry } of fences.filter((fence) => /^\d+$/.test(fence.id))) {
    const stored = context.catalogue.fence(access.owner ?? owner ?? NO_OWNER, id)?.definition;
    if (!stored || (stored.name === name && name !== id)) continue;
    if (JSON.stringify(stored.geometry) === JSON.stringify(geometry)) continue;
    clashes.add(`id ${id}`, `${show(name)} would replace ${show(stored.name)}, which lies elsewhere`);
  }
  if (clashes.count === 0) return;
  const mend = 'Keep both with --id-prefix TEXT or --no-ids, or add --replace.';
  throw clashes.refusal('other fences have these ids, so nothing was saved:', mend);
}
