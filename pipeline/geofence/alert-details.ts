import { LiveFence } from '../fences/live-fence.ts';
import type { Attributes } from '../vehicles/attributes.ts';
import type { FenceMark } from './stay.ts';

// What an alert says beyond its cause, as JSON text. Each text is made once, since many alerts share it.

/** Every alert of a fence repeats its properties, in each message and each document. Longer ones are left out. */
export const MAX_PROPERTIES_LENGTH = 4096;

const texts = new WeakMap<object, string>();

export function propertiesText(fence: FenceMark): string {
  const properties = fence instanceof LiveFence ? fence.properties : undefined;
  if (!properties) return '';
  if (!texts.has(properties)) {
    const text = objectText(properties);
    texts.set(properties, text.length > MAX_PROPERTIES_LENGTH ? '' : text);
  }
  return texts.get(properties) as string;
}

/** A vehicle keeps its last `alarm` like any attribute, but on a later alert that would read as a new one. */
export function attributesText(attributes: Attributes | undefined): string {
  if (!attributes?.values) return '';
  if (attributes.values.alarm === undefined) return attributes.text;
  if (!texts.has(attributes)) texts.set(attributes, objectText({ ...attributes.values, alarm: undefined }));
  return texts.get(attributes) as string;
}

function objectText(object: object): string {
  const text = JSON.stringify(object);
  return text === '{}' ? '' : text;
}
