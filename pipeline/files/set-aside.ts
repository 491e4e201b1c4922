import { Refusal } from '../../schemas/refusal.ts';
import { LOOKS_PROJECTED, LOOKS_SWAPPED } from '../text/coordinates.ts';
import { AMBIGUOUS_DATE } from '../text/spelled-time.ts';

const MAX_EXAMPLES = 5;

/** The option that settles each ambiguity. */
const MENDS = [
  [AMBIGUOUS_DATE, 'Say which with --date-order dmy, mdy or ymd.'],
  [LOOKS_SWAPPED, 'If they are, add --swap-axes.'],
  [LOOKS_PROJECTED, 'Name their system with --projection, or export the file again as EPSG:4326.'],
];

/** Counts the records of a file that were set aside, and keeps the first few to show. */
export class SetAside {
  count = 0;
  readonly examples: string[] = [];

  add(where: string, reason: string): void {
    if (this.count++ < MAX_EXAMPLES) this.examples.push(`${where}: ${reason}`);
  }

  /** One example to a line, indented. */
  describe(): string {
    const more = this.count > this.examples.length ? [`and ${this.count - this.examples.length} more`] : [];
    return [...this.examples, ...more].map((line) => `  ${line}`).join('\n');
  }

  /** A refusal of the whole file, which ends in the option that settles it if there is one. */
  refusal(headline: string, usualMend = ''): Refusal {
    const settled = MENDS.find(([cause]) => this.examples.some((example) => example.includes(cause)));
    return new Refusal('invalid', `${headline}\n${this.describe()}\n${settled?.[1] ?? usualMend}`.trim());
  }
}
