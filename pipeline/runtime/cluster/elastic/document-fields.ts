import { hash } from 'node:crypto';
import { KEY_SEPARATOR } from '../../../../schemas/keys.ts';
import type { Point } from '../../../geo/box.ts';

/** A geo_point, longitude first. The index rounds it, but the stored document gives it back exactly. */
export type Coords = [longitude: number, latitude: number];

export function coordsOf({ latitude, longitude }: Point): Coords {
  return [longitude, latitude];
}

export function pointOf([longitude, latitude]: Coords): Point {
  return { latitude, longitude };
}

/** A document id for something that users name. It is a hash, as their ids can exceed Elasticsearch's limit of 512 bytes. */
export function documentId(...names: string[]): string {
  return hash('sha256', names.join(KEY_SEPARATOR), 'base64url').slice(0, 22);
}
