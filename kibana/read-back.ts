import type { SavedObject } from './saved-object.ts';

/**
 * What is wrong with Kibana's own export of the objects that were imported; nothing if all came back.
 * An import that succeeds proves little, as Kibana checks neither maps' references nor panels.
 */
export function readBackProblems(imported: readonly SavedObject[], exportedNdjson: string): string[] {
  const lines: (SavedObject & { originId?: string })[] = exportedNdjson
    .split('\n')
    .filter((line) => line !== '')
    .map((line) => JSON.parse(line));
  const ids = new Set(lines.map(({ type, id }) => `${type}/${id}`));
  return imported.flatMap((sent) => {
    const name = `${sent.type} ${sent.id}`;
    // In a second space an object gets a new id, and remembers ours.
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
