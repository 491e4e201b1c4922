import { ALERT_TYPES, type AlertType, type Visit } from '../../../../schemas/alert.ts';
import { boxAround, isCircle } from '../../../geo/box.ts';
import type { AlertQuery, PositionQuery, VisitQuery } from '../../../ports/history.ts';
import { hasAttributes } from '../../../search/attribute-match.ts';
import { readFenceLabel } from '../../../stream/blocks/fence-label.ts';
import { hashFenceId } from './alert-rows.ts';
import { FENCE_HASH, TYPE, VISIT_END } from './layouts.ts';
import { type Names, UNKNOWN } from './names.ts';
import { OWNER, TIME, VEHICLE } from './rows.ts';
import type { Filter } from './search.ts';
import type { Subjects } from './subjects.ts';

/** A visit is stored with the type of its latest alert. */
const VISIT_TYPES: Record<Visit['type'], AlertType[]> = {
  visit: ['enter', 'exit'],
  breach: ['breach', 'clear'],
};
const MAX_REMEMBERED_TEXTS = 1024;

export function positionFilter(query: PositionQuery, subjects: Subjects): Filter {
  const filter = commonFilter(query, subjects);
  const { attributes } = query;
  if (attributes?.size)
    filter.acceptsText = remembering((text) => text !== '' && hasAttributes(JSON.parse(text), attributes));
  return filter;
}

export function alertFilter(query: AlertQuery, subjects: Subjects): Filter {
  const filter = commonFilter(query, subjects);
  const { fenceId, types } = query;
  if (fenceId !== undefined) {
    filter.choices.push({ column: FENCE_HASH, values: [hashFenceId(fenceId)] });
    filter.acceptsText = remembering((label) => readFenceLabel(label).id === fenceId);
  }
  if (types) filter.choices.push({ column: TYPE, values: types.map((type) => ALERT_TYPES.indexOf(type)) });
  return filter;
}

export function visitFilter(query: VisitQuery, subjects: Subjects): Filter {
  return {
    ...alertFilter({ ...query, types: query.type && VISIT_TYPES[query.type] }, subjects),
    endColumn: VISIT_END,
  };
}

function commonFilter(query: PositionQuery | AlertQuery, subjects: Subjects): Filter {
  const { area, fromMs = -Infinity, toMs = Infinity } = query;
  const choices = [
    ...choiceOf(VEHICLE, subjects.vehicles, query.vehicleId),
    ...choiceOf(OWNER, subjects.owners, query.owner),
  ];
  const box = area && isCircle(area) ? boxAround(area) : area;
  return { fromMs, toMs, endColumn: TIME, choices, area, box, acceptsText: undefined };
}

function choiceOf(column: number, names: Names, name: string | undefined): Filter['choices'] {
  if (name === undefined) return [];
  return [{ column, values: [names.find(name)].filter((number) => number !== UNKNOWN) }];
}

/** Most rows share their text with many others. */
function remembering(accepts: (text: string) => boolean): (text: string) => boolean {
  const answers = new Map<string, boolean>();
  return (text) => {
    const answer = answers.get(text) ?? accepts(text);
    if (answers.size < MAX_REMEMBERED_TEXTS) answers.set(text, answer);
    return answer;
  };
}
