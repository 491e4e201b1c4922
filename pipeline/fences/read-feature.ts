import { FENCE_RULES, Fence } from '../../schemas/fence.ts';
import { fitsSchema } from '../text/check-schema.ts';
import { plainName } from '../text/field-names.ts';
import { timeOrFault } from '../text/time.ts';
import { idFault, isBlank, isObject, type JsonObject, toNumber } from '../text/values.ts';

type FenceField = keyof typeof Fence.properties;

// A city's parks have an `owner` and a `geometry` column of their own, which say nothing about a fence.
const NEVER_A_PROPERTY = ['owner', 'geometry', 'properties'];
const FIELDS = (Object.keys(Fence.properties) as FenceField[]).filter(
  (name) => !NEVER_A_PROPERTY.includes(name),
);

/** Names of several words are ours in any spelling. One word, such as `TAGS`, is ours only as we write it. */
const FIELDS_BY_PLAIN_NAME = new Map<string, FenceField>([
  ...FIELDS.filter((name) => /[A-Z]/.test(name)).map((name) => [plainName(name), name] as const),
  ...['radius', 'radiusm', 'radiusmetres'].map((name) => [name, 'radiusMeters'] as const),
  ['name', 'name'],
  ['rule', 'rule'],
]);

/** The fence that a GeoJSON Feature stands for, not yet checked. */
export function expandFeature(feature: JsonObject): JsonObject {
  const fence: JsonObject = {};
  for (const name in feature) {
    if (Object.hasOwn(Fence.properties, name) && name !== 'properties' && !isBlank(feature[name])) {
      fence[name] = feature[name];
    }
  }
  const type = isObject(feature.geometry) ? feature.geometry.type : undefined;
  const takesRadius = type === 'Point' || type === 'LineString';
  const kept = Object.entries(isObject(feature.properties) ? feature.properties : {}).filter(
    ([name, value]) => {
      const field = featureField(name);
      if (!field || fence[field] !== undefined || (field === 'radiusMeters' && !takesRadius)) return true;
      fence[field] = fitted(field, value);
      return fence[field] === undefined;
    },
  );
  if (kept.length > 0) fence.properties = Object.fromEntries(kept);
  return fence;
}

export function featureField(name: string): FenceField | undefined {
  return FIELDS.find((field) => field === name) ?? FIELDS_BY_PLAIN_NAME.get(plainName(name));
}

/** The value as the field needs it, or undefined if it is something else under the same name. */
function fitted(field: FenceField, value: unknown): unknown {
  if (isBlank(value)) return undefined;
  if (field === 'id') return idFault(value) ? undefined : value;
  if (field === 'rule')
    return FENCE_RULES.find((rule) => typeof value === 'string' && plainName(rule) === plainName(value));
  if (field === 'startsAt' || field === 'endsAt')
    return typeof timeOrFault(value, 'UTC') === 'number' ? value : undefined;
  // These are plainly meant for us, so a mistake in them is refused later, and not passed over.
  if (field === 'notify') return Array.isArray(value) && value.some(isObject) ? value : undefined;
  if (field === 'schedule') return isObject(value) && 'windows' in value ? value : undefined;
  if (field === 'vehicles' || field === 'tags') {
    return Array.isArray(value) && value.length > 0 && !value.some(idFault) ? value : undefined;
  }
  const asText = typeof value === 'object' ? '' : String(value);
  const asBoolean = /^(true|false)$/i.test(asText) ? /^t/i.test(asText) : undefined;
  // "1,000" is a thousand to some and one to others.
  const asNumber = /,\d{3}$/.test(asText) ? undefined : toNumber(value);
  const readings = field === 'name' ? [asText || undefined] : [value, asNumber, asBoolean];
  return readings.find((reading) => fitsSchema(Fence.properties[field], reading));
}
