import { POSITION_LAYOUTS } from '../text/layouts/positions.ts';
import { FieldPlan, locate, type PlanOptions } from './field-plan.ts';
import type { Getter } from './mapping.ts';

const MAX_REMEMBERED_SHAPES = 1000;
const MAX_REMEMBERED_LENGTH = 4096;
/** JSON with these names is our own position, whose speed is in km/h whatever other fields it has. */
const PLAIN_NAMES = ['vehicleId', 'latitude', 'longitude', 'speed'];

interface Candidate {
  plan: FieldPlan;
  /** The marks of its layout that lie in nested objects, and so must be looked for in each record. */
  nestedMarks: Getter[];
}

/** The plans that may fit JSON records with these names. The last one fits them all. */
interface Shape extends PlanOptions {
  names: string[];
  candidates: Candidate[];
}

const shapes = new Map<string, Shape>();
let lastShape: Shape | undefined;

export function planForHeader(header: readonly string[], mapping: PlanOptions['mapping']): FieldPlan {
  return candidatesFor(header, { mapping, form: 'row' })[0].plan;
}

/** With no `layout` given, a known one is recognised by its marks. */
export function planForRecord(
  record: object,
  form: PlanOptions['form'],
  mapping: PlanOptions['mapping'],
  layout: PlanOptions['layout'],
): FieldPlan {
  // Records from one sender name the same fields in the same order, so the last shape nearly always fits.
  let shape = lastShape;
  if (!fits(shape, record, form, mapping, layout)) {
    const names = Object.keys(record);
    const id = `${layout?.name}\n${names.join('\n')}`;
    shape = shapes.get(id);
    if (!fits(shape, record, form, mapping, layout)) {
      // The items of an array have no names, and only a mapping reads them.
      const candidates = candidatesFor(Array.isArray(record) ? [] : names, { form, mapping, layout });
      shape = { names, form, mapping, layout, candidates };
      if (shapes.size === MAX_REMEMBERED_SHAPES) shapes.clear();
      if (id.length <= MAX_REMEMBERED_LENGTH) shapes.set(id, shape);
    }
    lastShape = shapes.get(id);
  }
  const { candidates } = shape as Shape;
  let index = 0;
  while (index < candidates.length - 1 && !hasMarks(record, candidates[index])) index++;
  return candidates[index].plan;
}

function fits(
  shape: Shape | undefined,
  record: object,
  form: PlanOptions['form'],
  mapping: PlanOptions['mapping'],
  layout: PlanOptions['layout'],
): boolean {
  if (!shape || shape.form !== form || shape.mapping !== mapping || shape.layout !== layout) return false;
  let index = 0;
  for (const name in record) if (shape.names[index++] !== name) return false;
  return index === shape.names.length;
}

function hasMarks(record: object, { nestedMarks }: Candidate): boolean {
  return nestedMarks.every((get) => get(record) !== undefined);
}

function candidatesFor(names: readonly string[], options: PlanOptions): Candidate[] {
  const candidates: Candidate[] = [];
  const isPlain = options.form === 'object' && PLAIN_NAMES.every((name) => names.includes(name));
  for (const layout of options.layout || isPlain ? [] : POSITION_LAYOUTS) {
    if (layout.isOnlyForTables && options.form !== 'row') continue;
    const marks = layout.marks.map((mark) => locate(names, mark, options.form === 'row'));
    if (!marks.every((mark) => mark !== undefined)) continue;
    const nestedMarks = marks.filter(({ isNested }) => isNested).map(({ get }) => get);
    candidates.push({ plan: new FieldPlan(names, { ...options, layout }), nestedMarks });
    if (nestedMarks.length === 0) return candidates;
  }
  return [...candidates, { plan: new FieldPlan(names, options), nestedMarks: [] }];
}
