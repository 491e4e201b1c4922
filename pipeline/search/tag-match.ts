export function hasAllTags(
  own: readonly string[] | undefined,
  wanted: readonly string[] | undefined,
): boolean {
  return wanted?.every((tag) => own?.includes(tag)) ?? true;
}
