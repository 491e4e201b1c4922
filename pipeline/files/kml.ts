import { kml } from '@tmcw/togeojson';
import { DOMParser } from '@xmldom/xmldom';
import type { Geometry } from 'geojson';
import { Refusal } from '../../schemas/refusal.ts';
import { Unreadable } from '../text/json-text.ts';
import { isObject, type JsonObject, show, toNumber } from '../text/values.ts';
import { type Batch, FILE_LIMITS, numbered, type ReadOptions } from './batch.ts';
import { checkLinks } from './kml-tracks.ts';
import { type Chunks, peek } from './text-chunks.ts';
import { xmlParser } from './xml.ts';

/** How a placemark was drawn, which is no data of the user's. */
const STYLE =
  /^(style(Url|Hash|MapHash)|(stroke|fill|icon|label)(-.+)?|visibility|open|coordinateProperties)$/;

/** A KML file's placemarks as GeoJSON Features. */
export async function* readKml(chunks: Chunks, options: ReadOptions): AsyncIterable<Batch> {
  const { head, isWhole } = await peek(chunks, FILE_LIMITS.kmlLength);
  if (!isWhole) {
    const limit = `${FILE_LIMITS.kmlLength / 2 ** 20} MiB`;
    throw new Refusal('too-large', `the KML file is over ${limit}: split it, or convert it to GeoJSON`);
  }
  const text = head.slice(0, head.lastIndexOf('>') + 1).trim();
  const { faults, links } = checkPlacemarks(head.trim());
  const { features } = kml(parseDocument(text));
  // Overlays are pictures, though they come with an outline.
  const placemarks = features.filter(({ properties }) => !properties?.['@geometry-type']);
  const records = placemarks.map(({ geometry, properties }, index) =>
    faults.has(index)
      ? new Unreadable('', faults.get(index) as string)
      : { type: 'Feature', geometry: withLinesJoined(geometry), properties: ownProperties(properties ?? {}) },
  );
  checkLinks(links, records.length, options);
  yield numbered(records, 'placemark', 0);
}

/** The converter passes over a corner that it cannot read, which would change a fence's shape in silence. */
function checkPlacemarks(text: string): { faults: Map<number, string>; links: string[] } {
  const faults = new Map<number, string>();
  const links: string[] = [];
  let isInLink = false;
  let index = 0;
  const open = (name: string): void => {
    isInLink ||= name === 'NetworkLink';
  };
  const close = (name: string, content: string): void => {
    if (name === 'Placemark') index++;
    if (name === 'NetworkLink') isInLink = false;
    if (name === 'href' && isInLink) links.push(content);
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
  xmlParser({ open, close }).write(text).close();
  return { faults, links };
}

function parseDocument(text: string): Parameters<typeof kml>[0] {
  try {
    // The converter knows KML's elements only with no prefix, and Google Earth lets any prefix go undeclared.
    const own = /<(\w+:)Placemark[\s>]/.exec(text)?.[1];
    const plain = own ? text.replace(new RegExp(`(</?)${own}`, 'g'), '$1') : text;
    const xmlns: Record<string, string> = {};
    for (const [, prefix] of plain.matchAll(/[<\s]([a-z][\w-]{0,30}):[a-z]/gi))
      if (!/^xml/.test(prefix)) xmlns[prefix] = `urn:${prefix}`;
    const document = new DOMParser({ onError: () => undefined, xmlns }).parseFromString(plain, 'text/xml');
    for (const element of Array.from(document.getElementsByTagName('coordinates'))) {
      element.textContent = tidied(element.textContent ?? '');
    }
    return document;
  } catch (error) {
    throw new Refusal('invalid', `the file's XML cannot be read: ${(error as Error).message}`);
  }
}

/** A MultiGeometry of lines is one corridor. A point among them is its label. */
function withLinesJoined(geometry: Geometry | null): Geometry | null {
  if (geometry?.type !== 'GeometryCollection') return geometry;
  const parts = geometry.geometries.filter(({ type }) => type !== 'Point');
  if (parts.length === 0 || !parts.every((part) => part.type === 'LineString')) return geometry;
  return { type: 'MultiLineString', coordinates: parts.map(({ coordinates }) => coordinates) };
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
