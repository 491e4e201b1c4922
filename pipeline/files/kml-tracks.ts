import { Refusal } from '../../schemas/refusal.ts';
import { Unreadable } from '../text/json-text.ts';
import { type JsonObject, show } from '../text/values.ts';
import { BATCH_RECORDS, type Batch, numbered, type ReadOptions } from './batch.ts';
import type { Chunks } from './text-chunks.ts';
import { xmlParser } from './xml.ts';

/** A track lists all its times, then all its places, then each other field. A point has one of each. */
interface Lists {
  times: string[];
  places: string[];
  others: Map<string, string[]>;
}

/** The positions of a KML file: its `gx:Track`s, and its points that have a time. */
export async function* readKmlTracks(chunks: Chunks, options: ReadOptions): AsyncIterable<Batch> {
  const points: unknown[] = [];
  const path: string[] = [];
  const links: string[] = [];
  let [point, track] = [newLists(), newLists()];
  let name: string | undefined;
  let field = '';
  let count = 0;
  const addField = ({ others }: Lists, text: string): void => {
    others.get(field)?.push(text) ?? others.set(field, [text]);
  };
  const parser = xmlParser({
    open(tag, attributes) {
      path.push(tag);
      if (tag === 'Placemark') [point, name] = [newLists(), undefined];
      else if (tag === 'Track') track = newLists();
      else if (tag.endsWith('Data') && attributes.name) field = attributes.name;
    },
    close(tag, text) {
      path.pop();
      const parent = path.at(-1);
      if (parent === 'Track' && tag === 'when') track.times.push(text);
      else if (tag === 'coord') track.places.push(text);
      else if (parent === 'SimpleArrayData') addField(track, text);
      else if (tag === 'Track') for (const each of pointsOf(track, { track: name })) points.push(each);
      else if (parent === 'Placemark' && tag === 'name') name = text;
      else if (path.at(-2) === 'Placemark' && /^(when|begin)$/.test(tag)) point.times = [text];
      else if (parent === 'Point' && tag === 'coordinates') point.places = [text];
      else if (tag === 'SimpleData' || (parent === 'Data' && tag === 'value')) addField(point, text);
      else if (tag === 'href' && path.at(-2) === 'NetworkLink') links.push(text);
      else if (tag === 'Placemark' && point.times.length > 0 && point.places.length > 0)
        points.push(...pointsOf(point, { name }));
    },
  });
  for await (const chunk of chunks) {
    parser.write(chunk);
    for (let start = 0; start < points.length; start += BATCH_RECORDS) {
      const records = points.slice(start, start + BATCH_RECORDS);
      yield { ...numbered(records, 'track point', count + start), isTrack: true };
    }
    count += points.splice(0).length;
  }
  parser.close();
  checkLinks(links, count, options);
  if (count > 0 || (options.kmlFilesInArchive ?? []).length > 1) return;
  throw new Refusal(
    'invalid',
    'the KML file has no track and no point with a time, so it holds no positions',
  );
}

/** We fetch nothing that a file names. A KMZ may link to its own members, and those are read anyway. */
export function checkLinks(links: string[], recordCount: number, options: ReadOptions): void {
  const members = options.kmlFilesInArchive ?? [];
  const outside = links.find((link) => !members.includes(link.replace(/^\.\//, '')));
  if (outside === undefined) return;
  const mend = `download ${JSON.stringify(outside.slice(0, 500))}, and give that file`;
  if (recordCount === 0 && members.length < 2)
    throw new Refusal('invalid', `the KML file only links to its data: ${mend}`);
  options.warn(`the KML file links to more data, which was not read: ${mend} too.`);
}

function newLists(): Lists {
  return { times: [], places: [], others: new Map() };
}

function pointsOf({ times, places, others }: Lists, shared: JsonObject): unknown[] {
  if (times.length !== places.length) {
    const counts = `${times.length} times and ${places.length} places`;
    return [
      new Unreadable('', `the track ${show(shared.track ?? '')} has ${counts}, so they cannot be paired`),
    ];
  }
  // An empty place marks a moment with no fix.
  return places.flatMap((place, index) => {
    const [longitude, latitude] = place.split(/[\s,]+/);
    const fields = Object.fromEntries([...others].map(([name, values]) => [name, values[index]]));
    return place === '' ? [] : { ...shared, ...fields, timestamp: times[index], latitude, longitude };
  });
}
