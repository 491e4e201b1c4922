/** Whether each wanted top-level attribute reads as its text: `7` for 7 or "7". Objects, lists and null never do. */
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
