import { positionsOfFeed } from '../positions/gtfs-feed.ts';
import { decodeFeed } from '../positions/gtfs-protobuf.ts';
import { type Batch, numbered } from './batch.ts';
import { type InputFile, wholeBytes } from './input-file.ts';

/** A saved feed in protobuf. One in JSON is read with other JSON. */
export async function* readGtfsRealtime(file: InputFile): AsyncIterable<Batch> {
  yield numbered(positionsOfFeed(decodeFeed(await wholeBytes(file))), 'vehicle', 0);
}
