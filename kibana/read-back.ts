import type { SavedObject } from './saved-object.ts';

/**
 * Compares Kibana's export with the objects that were imported, and lists what is missing. A successful import
 * proves little by itself, because Kibana checks neither a map's references nor a dashboard's panels.
 */
export function readBackProblems(imported: readonly SavedObject[], exportedNdjson: string): string[] {
  const lines: (SavedObject & { originId?: string })[] = exportedNdjson
    .split('\n')
    .filter((line) => line !== '')
    .map((line) => JSON.parse(line));
  const ids = new Set(lines.map(({ type, id }) => `${type}/${id}`));
  return imported.flatMap((sent) => {
    const name = `${sent.type} ${sent.id}`;
    // When it is imported into a second space, an object gets a new id and keeps ours as `originId`.
    const found = lines.find(({ type, id, originId }) => type === sent.type && (originId ?? id) === sent.id);
    if (!found) return [`${name} is missing`];
    const dangling = found.references.filter(({ type, id }) => !ids.has(`${type}/${id}`));
    const problems = dangling.map(({ type, id }) => `${name} points to a missing ${type} ${id}`);
    if (panelCount(found) !== panelCount(sent)) problems.push(`${name} lost panels`);
    return problems;
  });
}

function panelCount({ attributes: { panelsJSON = '[]' } }: SavedObject): number {
  return JSON.parse(String(panelsJSON)).length;
}
