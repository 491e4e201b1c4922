import { Equal, type LucideIcon, Pencil, Plus, Replace } from 'lucide-preact';
import type { JSX } from 'preact';
import { type FenceFileReceipt, IMPORT_OUTCOMES, type ImportOutcome } from '../../../schemas/fence-import.ts';
import { Badge, Row, type Tone } from '../parts/rows.tsx';
import { fenceLabel } from '../state/in-view.ts';
import { figure } from '../text/figures.ts';
import { fieldNames } from '../text/wording.ts';

const LOOKS: Record<ImportOutcome, { icon: LucideIcon; tone: Tone; count: string; subtitle: string }> = {
  replaced: { icon: Replace, tone: 'danger', count: 'to replace', subtitle: 'Replaced.' },
  changed: { icon: Pencil, tone: 'warning', count: 'to change', subtitle: '' },
  added: { icon: Plus, tone: 'good', count: 'to add', subtitle: 'New' },
  unchanged: { icon: Equal, tone: 'plain', count: 'unchanged', subtitle: 'Unchanged' },
};

/** What importing a file would do. */
export function ImportPlan({ plan: { counts, fences } }: { plan: FenceFileReceipt }): JSX.Element {
  const unlisted = Object.values(counts).reduce((sum, count) => sum + count) - fences.length;
  return (
    <section class="stack tight plan" aria-label="What will happen">
      <div class="actions" role="status">
        {IMPORT_OUTCOMES.filter((outcome) => counts[outcome] > 0).map((outcome) => (
          <Badge key={outcome} tone={LOOKS[outcome].tone}>
            {figure(counts[outcome])} {LOOKS[outcome].count}
          </Badge>
        ))}
      </div>
      <p class="hint">
        Nothing is saved yet.{counts.changed > 0 && ' A changed fence keeps what the file does not state.'}
      </p>
      <ul class="rows">
        {fences.map(({ outcome, changes, losses, formerName, ...fence }, place) => {
          const { icon, tone, subtitle } = LOOKS[outcome];
          const was = formerName === undefined ? '' : ` Was “${formerName}”.`;
          const gains = changes.length > 0 ? ` Changes ${fieldNames(changes)}.` : '';
          const drops = losses.length > 0 ? ` Loses ${fieldNames(losses)}.` : '';
          const text = (subtitle + was + gains + drops).trim();
          return <Row key={place} icon={icon} tone={tone} title={fenceLabel(fence)} subtitle={text} />;
        })}
      </ul>
      {unlisted > 0 && <p class="hint">And {figure(unlisted)} more.</p>}
    </section>
  );
}
