import { Refusal } from '../../schemas/refusal.ts';
import type { Batch } from './batch.ts';
import { readGpx } from './gpx.ts';
import { readJson } from './json.ts';
import { readTable, type TableOptions } from './table.ts';
import { type Chunks, peek } from './text-chunks.ts';

const HEAD_LENGTH = 64 * 1024;

/** The records of a file of any kind that we read. Its content says which, whatever its name. */
export async function* readBatches(source: Chunks, options: TableOptions): AsyncIterable<Batch> {
  const { head, isWhole, chunks } = await peek(source, HEAD_LENGTH);
  const start = head.trimStart();
  if (start === '' && isWhole) throw new Refusal('invalid', 'the file is empty');
  if (/^(```|\/\/|\/\*)/.test(start)) {
    throw new Refusal('invalid', 'the file starts with a comment or a ``` code fence: remove it');
  }
  if (/^(\{|\[\s*([[{\]"\d-]|$))/.test(start)) yield* readJson(chunks);
  else if (start[0] !== '<') yield* readTable(chunks, options);
  else if (/<(\w+:)?gpx[\s>]/.test(start)) yield* readGpx(chunks);
  // Loaded when needed, since a whole DOM comes with it.
  else if (/<(\w+:)?kml[\s>]/.test(start)) yield await (await import('./kml.ts')).readKml(chunks);
  else throw new Refusal('invalid', 'the file is XML or HTML, but neither GPX nor KML');
}
