import { readFenceLabel } from '../../../../schemas/records/fence-label.ts';
import { boxAround, isCircle } from '../../../geo/box.ts';
import type { Filters } from '../../../ports/history.ts';
import { matchesFilter } from '../../../search/attribute-match.ts';
import { type Names, UNKNOWN } from './names.ts';
import { hashFenceId } from './row-converter.ts';
import { OWNER, VEHICLE } from './rows.ts';
import type { Filter } from './scan.ts';
import type { Subjects } from './subjects.ts';
import { ABSENT, type TableLayout } from './table-layout.ts';

const MAX_REMEMBERED_TEXTS = 1024;

export function filterOf(query: Filters, layout: TableLayout, subjects: Subjects): Filter {
  const { area, fromMs = -Infinity, toMs = Infinity, fenceId, types, attributes } = query;
  const choices = [
    ...choiceOf(VEHICLE, subjects.vehicles, query.vehicleId),
    ...choiceOf(OWNER, subjects.owners, query.owner),
  ];
  const textTests: Filter['textTests'] = [];
  if (fenceId !== undefined && layout.fenceText !== ABSENT) {
    choices.push({ column: layout.fenceHash, values: [hashFenceId(fenceId)] });
    const accepts = remembering((label) => readFenceLabel(label).id === fenceId);
    textTests.push({ column: layout.fenceText, accepts });
  }
  const knownTypes = layout.record.types;
  if (types && knownTypes) {
    const values = knownTypes.flatMap((type, number) => (types.includes(type) ? number : []));
    choices.push({ column: layout.type, values });
  }
  const column = layout.texts.indexOf('attributesNumber');
  if (attributes?.length && column !== ABSENT) {
    const accepts = remembering((text) => text !== '' && matchesFilter(JSON.parse(text), attributes));
    textTests.push({ column, accepts });
  }
  const box = area && isCircle(area) ? boxAround(area) : area;
  const hiddenBy = query.superseded ? ABSENT : layout.numbers.indexOf('superseded');
  const hasTags = query.tags?.length ? subjects.tagTest(query.tags) : undefined;
  return { hasTags, hiddenBy, fromMs, toMs, endColumn: layout.end, choices, area, box, textTests };
}

function choiceOf(column: number, names: Names, wanted: Filters['vehicleId']): Filter['choices'] {
  if (wanted === undefined) return [];
  return [
    {
      column,
      values: [...new Set([wanted].flat())]
        .map((name) => names.find(name))
        .filter((number) => number !== UNKNOWN),
    },
  ];
}

/** Most rows share their text with many others, so each answer is kept. */
function remembering(accepts: (text: string) => boolean): (text: string) => boolean {
  const answers = new Map<string, boolean>();
  return (text) => {
    const answer = answers.get(text) ?? accepts(text);
    if (answers.size < MAX_REMEMBERED_TEXTS) answers.set(text, answer);
    return answer;
  };
}
