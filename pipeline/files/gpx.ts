import { Refusal } from '../../schemas/refusal.ts';
import type { JsonObject } from '../text/values.ts';
import { type Batch, numbered } from './batch.ts';
import type { Chunks } from './text-chunks.ts';
import { xmlParser } from './xml.ts';

/** GPX 1.0 and Garmin's extension of 1.1 both define speed as metres a second. */
const FIELDS = new Map([
  ['time', 'timestamp'],
  ['speed', 'speedMps'],
  ['course', 'heading'],
  ['fix', 'valid'],
]);

/** The points of a GPX file's tracks, each with its track's name. Waypoints and routes are only plans. */
export async function* readGpx(chunks: Chunks): AsyncIterable<Batch> {
  const points: JsonObject[] = [];
  const path: string[] = [];
  let point: JsonObject | undefined;
  let track: string | undefined;
  let count = 0;
  const parser = xmlParser({
    open(name, { lat, lon }) {
      path.push(name);
      if (name === 'trk') track = undefined;
      if (name === 'trkpt') point = { track, latitude: lat, longitude: lon };
    },
    close(name, text) {
      path.pop();
      const field = FIELDS.get(name);
      if (name === 'name' && path.at(-1) === 'trk') track = text;
      else if (point && field) point[field] = text;
      else if (point && name === 'trkpt') {
        points.push(point);
        point = undefined;
      }
    },
  });
  for await (const chunk of chunks) {
    parser.write(chunk);
    const batch = numbered(points.splice(0), 'track point', count);
    count += batch.records.length;
    yield { ...batch, isTrack: true };
  }
  parser.close();
  if (count === 0)
    throw new Refusal('invalid', 'the GPX file has no track points (waypoints and routes are not read)');
}
