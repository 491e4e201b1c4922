import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { openEmbedded } from '../../pipeline/runtime/embedded/open-embedded.ts';

export const silent = pino({ level: 'silent' });

/** An embedded runtime whose folder goes when it closes. */
export async function temporaryEmbedded() {
  const folder = await mkdtemp(join(tmpdir(), 'fenceline-jobs-'));
  const runtime = await openEmbedded(folder, silent);
  return { ...runtime, close: () => runtime.close().then(() => rm(folder, { recursive: true })) };
}
