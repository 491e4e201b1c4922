import { feature } from 'topojson-client';
import type { Topology } from 'topojson-specification';
import { Refusal } from '../../schemas/refusal.ts';
import { isObject, type JsonObject } from '../text/values.ts';
import { chooseLayer } from './input-file.ts';

/** Neighbours share a border, so a real map uses each arc twice. A small file that used one again and again would be huge. */
const LIMITS = { usesPerPoint: 3, freePoints: 2_000_000 };

/** One object of a TopoJSON document, as GeoJSON Features. */
export function featuresOfTopology(document: JsonObject, layer: string | undefined): unknown[] {
  const topology = document as unknown as Topology;
  const names = Object.keys(isObject(document.objects) ? document.objects : {});
  const name = chooseLayer(names, layer, 'layer');
  try {
    const object = topology.objects[name];
    const stored = (topology.arcs ?? []).reduce((total, arc) => total + arc.length, 0);
    if (pointCount(object, topology) > Math.max(LIMITS.freePoints, stored * LIMITS.usesPerPoint))
      throw new Error('it uses its arcs so often that it is too large to unpack');
    const found = feature(topology, object);
    return 'features' in found ? found.features : [found];
  } catch (error) {
    const cause =
      error instanceof TypeError
        ? 'a geometry is incomplete, or names an arc that is missing'
        : (error as Error).message;
    throw new Refusal('invalid', `its TopoJSON cannot be read: ${cause}`);
  }
}

function pointCount(object: Topology['objects'][string], topology: Topology): number {
  const counts =
    object.type === 'GeometryCollection'
      ? object.geometries.map((inner) => pointCount(inner, topology))
      : ('arcs' in object ? object.arcs.flat(2) : []).map(
          (arc) => topology.arcs[arc < 0 ? ~arc : arc].length,
        );
  return counts.reduce((total, count) => total + count, 0);
}
