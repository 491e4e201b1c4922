import { History } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { UnjudgedFences } from '../../../schemas/map-history.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { mayEdit } from '../state/session.ts';
import { dayRange } from '../text/days.ts';
import { counted } from '../text/figures.ts';

/** An answer may take a read of the whole day. */
const REFRESH_MS = 30_000;
const NAMED_FENCES = 3;

/** Says what a day's list of visits lacks, and offers to find it. */
export function LookBack(props: { vehicleId: string; date: string; hasVisits: boolean }): JSX.Element {
  const range = dayRange(props.date, props.date);
  const [asked, setAsked] = useState<ReadonlySet<string>>(new Set());
  const { value, error } = useResource<UnjudgedFences>(
    'map/unjudged-fences',
    { vehicleId: props.vehicleId, ...range },
    REFRESH_MS,
  );
  const action = useAction();
  const fences = value?.items.filter((fence) => !asked.has(keyOf(fence))) ?? [];
  const lookBack = async (): Promise<void> => {
    for (const fence of fences) {
      await api(`${pathOf('fences', fence.id)}/look-back`, {
        method: 'POST',
        body: range,
        query: { owner: fence.owner },
      });
      setAsked((before) => new Set(before).add(keyOf(fence)));
    }
  };
  if (fences.length === 0) {
    if (asked.size > 0)
      return (
        <p class="hint" role="status">
          The look-back lists its visits here as it finds them, and notifies no one.
        </p>
      );
    if (error) return <Message warning={`Fences that were drawn later could not be checked. ${error}`} />;
    return (
      <>{value && !props.hasVisits && <p class="hint">No visit or breach is recorded for that day.</p>}</>
    );
  }
  const names = fences.slice(0, NAMED_FENCES).map(({ name }) => name);
  const others = fences.length - names.length;
  if (others > 0) names.push(`${value?.isPartial ? 'at least ' : ''}${counted(others, 'other fence')}`);
  return (
    <div class="tile">
      <p>
        It was in {new Intl.ListFormat('en-GB').format(names)} before{' '}
        {fences.length === 1 ? 'that fence was' : 'they were'} drawn, so visits may be missing here.{' '}
        {mayEdit.value
          ? 'A look-back finds them, for every vehicle.'
          : 'An owner can look back to find them.'}
      </p>
      <Message error={action.error} />
      {mayEdit.value && (
        <Button icon={History} isBusy={action.isBusy} onClick={() => action.run(lookBack)}>
          Look back at this day
        </Button>
      )}
    </div>
  );
}

function keyOf({ owner, id }: UnjudgedFences['items'][number]): string {
  return JSON.stringify([owner, id]);
}
