import type { FieldPlan } from '../positions/field-plan.ts';
import type { Axis } from '../text/coordinates.ts';
import { FIELD, MEASURES, plainName, type SpeedUnit } from '../text/field-names.ts';
import { show } from '../text/values.ts';

const MAX_NOTES = 20;
const TIME = { name: 'timestamp', field: FIELD.timestamp, resembles: /time|^date|^when$|edat$/ };
const VALID = { name: 'mark of a valid fix', field: FIELD.valid, resembles: /valid(ity)?$|^hasfix$/ };
const UNIT_NAMES: Record<SpeedUnit, string> = { kmh: 'km/h', mps: 'm/s', mph: 'mph', knots: 'knots' };

/** Gathers what a user should be told of a file of positions: its layout, and what looks like ours but was not read. */
export class ReadingNotes {
  readonly #plans = new Set<FieldPlan>();
  readonly #unread = new Map<string, { count: number; example: unknown }>();
  readonly #unsigned = new Set<Axis>();
  #lastPlan: FieldPlan | undefined;

  readonly onPlan = (plan: FieldPlan): void => {
    if (plan !== this.#lastPlan && this.#plans.size < MAX_NOTES) this.#plans.add(plan);
    this.#lastPlan = plan;
  };

  readonly onUnread = (name: string, example: unknown): void => {
    const seen = this.#unread.get(name);
    if (seen) seen.count++;
    else if (this.#unread.size < MAX_NOTES) this.#unread.set(name, { count: 1, example });
  };

  readonly onUnsigned = (axis: Axis): void => void this.#unsigned.add(axis);

  /** `speedUnit` is the one that the user chose, which overrules a layout's. */
  sentences(speedUnit: SpeedUnit | undefined): string[] {
    const ofPlans = [...this.#plans].flatMap((plan) => [
      ...layoutNote(plan, speedUnit),
      ...lookalikeNotes(plan),
    ]);
    const ofValues = [...this.#unread].map(([name, { count, example }]) => {
      const records = `${count.toLocaleString('en-US')} ${count === 1 ? 'record' : 'records'}`;
      return `${show(name)} cannot be read in ${records}, where it has a value such as ${show(example)}.`;
    });
    const ofSigns = [...this.#unsigned].map(
      (axis) =>
        `some records give the hemisphere of one coordinate only, so their ${axis} is read as ${axis === 'latitude' ? 'north' : 'east'}.`,
    );
    return [...new Set(ofPlans), ...ofValues, ...ofSigns];
  }
}

function layoutNote({ layout }: FieldPlan, speedUnit: SpeedUnit | undefined): string[] {
  if (!layout) return [];
  const speeds =
    layout.speedUnit && !speedUnit ? `, whose speeds are in ${UNIT_NAMES[layout.speedUnit]}` : '';
  return [`read in the layout of ${layout.name}${speeds}.`];
}

function lookalikeNotes(plan: FieldPlan): string[] {
  return [...(plan.has(FIELD.date) ? [] : [TIME]), VALID, ...MEASURES].flatMap(
    ({ name, field, resembles }) => {
      const alike = !plan.has(field) && plan.others.find((other) => resembles.test(plainName(other.name)));
      if (!alike) return [];
      const mend = 'If it is, name it with --mapping.';
      return [
        `${show(alike.name)} looks like the ${name}, but its name or unit is not one that we read. ${mend}`,
      ];
    },
  );
}
