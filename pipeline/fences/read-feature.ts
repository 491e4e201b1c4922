import { isBlank, isObject, type JsonObject } from '../text/values.ts';
import { readSettings, type SettingOptions, type Subject } from './read-fence-settings.ts';

/** Members of a Feature that are read here, as opposed to those that may be settings. */
const OWN_MEMBERS = ['type', 'id', 'owner', 'geometry', 'properties'];

/** The fence that a GeoJSON Feature stands for, not yet checked. A setting beside `properties` overrules one in it. */
export function expandFeature(feature: JsonObject, options: SettingOptions): JsonObject {
  const fence: JsonObject = {};
  for (const name of ['id', 'owner', 'geometry']) if (!isBlank(feature[name])) fence[name] = feature[name];
  const subject = { shape: shapeOf(feature.geometry) };
  const members = Object.entries(feature).filter(([name]) => !OWN_MEMBERS.includes(name));
  if (members.length > 0) readSettings(fence, members, subject, { warn: options.warn });
  const properties = Object.entries(isObject(feature.properties) ? feature.properties : {});
  const kept = readSettings(fence, properties, subject, options);
  if (kept.length > 0) fence.properties = Object.fromEntries(kept);
  return fence;
}

export function shapeOf(geometry: unknown): Subject['shape'] {
  if (!isObject(geometry)) return 'none';
  const { type } = geometry;
  return type === 'Polygon' || type === 'MultiPolygon' || type === 'GeometryCollection'
    ? 'polygon'
    : 'with-radius';
}
