import { existsSync, readFileSync } from 'node:fs';
import { Refusal } from '../../schemas/refusal.ts';
import { projectionOf } from '../files/projection.ts';
import type { ConvertPlace } from '../text/coordinates.ts';
import { toNumber } from '../text/values.ts';

/** What `--swap-axes` and `--projection` do to a file's coordinates; undefined if neither is given. */
export async function placeConverter(
  swapsAxes = false,
  projection?: string,
): Promise<ConvertPlace | undefined> {
  if (projection === undefined) return swapsAxes ? (x, y) => [y, x] : undefined;
  const definition = existsSync(projection) ? readFileSync(projection, 'utf8') : projection;
  try {
    const convert = await projectionOf(definition);
    return (x, y) => {
      const place = (swapsAxes ? [y, x] : [x, y]).map(toNumber);
      // A device with no fix reports 0,0 in any system.
      return place.every(Number.isFinite) && place.some(Boolean) ? convert(place) : [x, y];
    };
  } catch {
    const forms = "EPSG:3857, a UTM zone such as EPSG:32614, a PROJ string, or the layer's .prj file";
    throw new Refusal('invalid', `--projection must be ${forms}, but is ${projection}`, 'projection');
  }
}
