import { createHash } from 'node:crypto';
import type { Fence } from '../../schemas/fence.ts';
import {
  IMPORT_OUTCOMES,
  type ImportedFence,
  type ImportOutcome,
  type ImportQuery,
  type ImportReceipt,
  MAX_FENCES_LISTED,
} from '../../schemas/fence-import.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { fenceEntry } from '../fences/catalogue-records.ts';
import { awaitJudged, editCatalogue } from '../fences/edit-catalogue.ts';
import { checkFenceLimits } from '../fences/fence-limits.ts';
import { withFenceLocks } from '../fences/fence-locks.ts';
import { keepSecrets, readSentFences, storedFence, warningsFor } from '../fences/fences.ts';
import { mergeFence } from '../fences/merge-fence.ts';
import { readFence } from '../fences/read-fence.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';
import { SetAside } from './set-aside.ts';

/** What an import does to one fence. */
interface Step {
  fence: Fence;
  formerName?: string;
  outcome: ImportOutcome;
  changes: string[];
  losses: string[];
}

const STEPS_PER_FENCE = 20;

/** Saves all the fences of a file or none. A stored fence of the same id keeps what the file does not state. */
export async function importFences(
  context: Context,
  access: Access,
  items: readonly ImportedFence[],
  options: ImportQuery,
): Promise<{ receipt: ImportReceipt; fences: Fence[] }> {
  if (!options.preview) await awaitJudged(context);
  const sent = await readSentFences(
    context,
    access,
    items.map(({ fence }) => fence),
  );
  const { steps, stamp } = await withFenceLocks(context, options.preview ? [] : sent.fences, async () => {
    await context.syncCatalogue();
    const plan = await planImport(context, sent.fences, items, options);
    if (options.stamp !== undefined && options.stamp !== plan.stamp)
      throw new Refusal(
        'stale',
        'Some of these fences have changed since the preview, so nothing was imported.',
        'stamp',
      );
    const edited = plan.steps.filter(({ outcome }) => outcome !== 'unchanged').map(({ fence }) => fence);
    await checkFenceLimits(context, edited);
    if (!options.preview) await editCatalogue(context, edited.map(fenceEntry));
    return plan;
  });
  const fences = steps.map(({ fence }) => fence);
  const groups = IMPORT_OUTCOMES.map((wanted) => steps.filter(({ outcome }) => outcome === wanted));
  const counts = Object.fromEntries(IMPORT_OUTCOMES.map((outcome, index) => [outcome, groups[index].length]));
  const listed = groups.flat().slice(0, MAX_FENCES_LISTED);
  const receipt = {
    counts: counts as ImportReceipt['counts'],
    fences: listed.map(({ fence: { id, name }, ...step }) => ({ id, name, ...step })),
    stamp,
    warnings: warningsFor(context, fences, [...sent.warnings, ...expiryWarning(fences)]),
  };
  return { receipt, fences };
}

/** The stamp changes if one of the stored fences does, or what is to become of it. */
async function planImport(
  context: Context,
  fences: Fence[],
  items: readonly ImportedFence[],
  { replace, overwrite }: ImportQuery,
): Promise<{ steps: Step[]; stamp: string }> {
  const steps: Step[] = [];
  const stamp = createHash('sha256');
  const clashes = new SetAside();
  const pacer = new Pacer();
  for (const [index, imported] of fences.entries()) {
    if (pacer.isDue(STEPS_PER_FENCE)) await pacer.pause();
    const live = storedFence(context, imported);
    const stored = live?.definition;
    let step: Step = { fence: imported, outcome: 'added', changes: [], losses: [] };
    if (stored) {
      const isUnrelated = sharesOnlyNumber(stored, imported);
      if (isUnrelated && !replace)
        clashes.add(
          `id ${stored.id}`,
          `${show(imported.name)} would replace ${show(stored.name)}, which lies elsewhere`,
        );
      step =
        isUnrelated || overwrite
          ? stepFrom(stored, imported, 'replaced')
          : stepFrom(stored, merged(context, stored, imported, items[index]), 'changed');
    }
    steps.push(step);
    stamp.update(JSON.stringify([imported.owner, imported.id, live?.version, step.outcome]));
  }
  if (clashes.count > 0) {
    const mend = 'Keep both with --id-prefix TEXT or --no-ids, or add --replace.';
    throw clashes.refusal('Nothing was imported, because other fences have these ids:', mend);
  }
  return { steps, stamp: stamp.digest('base64url') };
}

/** Map programs number a layer's features, so the fence 1 of one file is seldom the fence 1 of another. */
function sharesOnlyNumber(stored: Fence, imported: Fence): boolean {
  const sharesName = stored.name === imported.name && imported.name !== imported.id;
  return /^\d+$/.test(stored.id) && !sharesName && differs(stored.geometry, imported.geometry);
}

function merged({ settings }: Context, stored: Fence, imported: Fence, { unstated }: ImportedFence): Fence {
  try {
    return readFence(mergeFence(stored, imported, unstated), settings);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const cause = `The file does not agree with what ${show(stored.name)} has stored: ${error.message}.`;
    throw new Refusal(
      error.kind,
      `${cause} To drop what the file does not state, add --overwrite.`,
      error.field,
    );
  }
}

function stepFrom(stored: Fence, fence: Fence, outcome: ImportOutcome): Step {
  keepSecrets(fence, stored);
  const fields = Object.keys({ ...stored, ...fence }) as (keyof Fence)[];
  const different = fields.filter((field) => differs(stored[field], fence[field]));
  return {
    fence,
    formerName: stored.name === fence.name ? undefined : stored.name,
    outcome: different.length > 0 ? outcome : 'unchanged',
    changes: different.filter((field) => fence[field] !== undefined),
    losses: different.filter((field) => fence[field] === undefined),
  };
}

function differs(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) !== JSON.stringify(b);
}

/** A file's end dates are easily overlooked. */
function expiryWarning(fences: Fence[]): string[] {
  const now = new Date().toISOString();
  const ended = fences.filter(({ endsAt }) => endsAt && endsAt < now);
  if (ended.length === 0) return [];
  const others = ended.length > 1 ? ` So have ${ended.length - 1} more.` : '';
  return [
    `${show(ended[0].name)} has ended, on ${ended[0].endsAt?.slice(0, 10)}, and raises no alerts.${others}`,
  ];
}
