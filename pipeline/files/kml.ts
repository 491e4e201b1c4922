import { kml } from '@tmcw/togeojson';
import { DOMParser } from '@xmldom/xmldom';
import { Refusal } from '../../schemas/refusal.ts';
import { Unreadable } from '../text/json-text.ts';
import { isObject, type JsonObject, show, toNumber } from '../text/values.ts';
import { type Batch, FILE_LIMITS, numbered } from './batch.ts';
import { type Chunks, peek } from './text-chunks.ts';
import { xmlParser } from './xml.ts';

/** How a placemark was drawn, which is no data of the user's. */
const STYLE = /^(style(Url|Hash|MapHash)|(stroke|fill|icon|label)(-.+)?|visibility|open)$/;

/** A KML file's placemarks as GeoJSON Features. */
export async function readKml(chunks: Chunks): Promise<Batch> {
  const { head, isWhole } = await peek(chunks, FILE_LIMITS.kmlLength);
  if (!isWhole) {
    const limit = `${FILE_LIMITS.kmlLength / 2 ** 20} MiB`;
    throw new Refusal('too-large', `the KML file is over ${limit}: split it, or convert it to GeoJSON`);
  }
  const text = head.trim();
  const faults = checkPlacemarks(text);
  const { features } = kml(parseDocument(text));
  // Overlays are pictures, though they come with an outline.
  const placemarks = features.filter(({ properties }) => !properties?.['@geometry-type']);
  const records = placemarks.map(({ geometry, properties }, index) =>
    faults.has(index)
      ? new Unreadable('', faults.get(index) as string)
      : { type: 'Feature', geometry, properties: ownProperties(properties ?? {}) },
  );
  return numbered(records, 'placemark', 0);
}

/** The converter passes over a corner that it cannot read, which would change a fence's shape in silence. */
function checkPlacemarks(text: string): Map<number, string> {
  const faults = new Map<number, string>();
  let index = 0;
  const close = (name: string, content: string): void => {
    if (name === 'Placemark') index++;
    if (name !== 'coordinates' || content === '') return;
    const isSound = (corner: string): boolean =>
      corner.includes(',') &&
      corner.split(',', 4).length < 4 &&
      corner.split(',', 2).every((part) => !Number.isNaN(toNumber(part)));
    const bad = tidied(content)
      .split(' ')
      .find((corner) => !isSound(corner));
    if (bad) faults.set(index, `coordinates must be longitude,latitude, but one is ${show(bad)}`);
  };
  xmlParser({ close }).write(text).close();
  return faults;
}

function parseDocument(text: string): Parameters<typeof kml>[0] {
  try {
    const document = new DOMParser({ onError: () => undefined }).parseFromString(text, 'text/xml');
    for (const element of Array.from(document.getElementsByTagName('coordinates'))) {
      element.textContent = tidied(element.textContent ?? '');
    }
    return document;
  } catch (error) {
    throw new Refusal('invalid', `the file's XML cannot be read: ${(error as Error).message}`);
  }
}

/** Google Earth forgives spaces beside the commas of a corner, so files have them. */
function tidied(coordinates: string): string {
  return coordinates.replace(/\s+/g, ' ').replace(/ ?, ?/g, ',');
}

function ownProperties(properties: JsonObject): JsonObject {
  const own = Object.entries(properties).filter(([name]) => !STYLE.test(name));
  return Object.fromEntries(
    own.map(([name, value]) => [name, isObject(value) && '@type' in value ? value.value : value]),
  );
}
