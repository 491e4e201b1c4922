import Type from 'typebox';
import { LIMITS } from './limits.ts';

export const Id = Type.String({
  minLength: 1,
  maxLength: LIMITS.idLength,
  pattern: '^[^\\u0000-\\u001f\\u007f]*$',
});
export const Name = Type.String({ maxLength: LIMITS.nameLength });
export const Tags = Type.Array(Id, { maxItems: LIMITS.tagsPerItem });
export const Latitude = Type.Number({ minimum: -90, maximum: 90 });
export const Longitude = Type.Number({ minimum: -180, maximum: 180 });
export const Timestamp = Type.String({ description: 'ISO 8601', examples: ['2027-01-01T10:00:00.000Z'] });
export const Coordinates = Type.Object({ latitude: Latitude, longitude: Longitude });
export const UserData = Type.Unsafe<Record<string, unknown>>({ type: 'object', additionalProperties: true });
