/** Whether each wanted top-level attribute is there and reads as its text: `true` for true, `7` for 7 or "7". */
export function hasAttributes(
  attributes: Readonly<Record<string, unknown>> | undefined,
  wanted: ReadonlyMap<string, string>,
): boolean {
  for (const [name, text] of wanted) {
    if (!attributes || !Object.hasOwn(attributes, name)) return false;
    const value = attributes[name];
    if ((typeof value === 'string' ? value : JSON.stringify(value)) !== text) return false;
  }
  return true;
}
