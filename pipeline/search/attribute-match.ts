/** Compares top-level attributes as text, so `7` matches both 7 and "7". An object, a list or null matches nothing. */
export function hasAttributes(
  attributes: Readonly<Record<string, unknown>> | undefined,
  wanted: ReadonlyMap<string, string>,
): boolean {
  for (const [name, text] of wanted) {
    const value = attributes && Object.hasOwn(attributes, name) ? attributes[name] : undefined;
    if (value === undefined || typeof value === 'object' || String(value) !== text) return false;
  }
  return true;
}
