import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { GROUPED_REJECTIONS, type Rejection, type RejectionGroup } from '../../../schemas/rejection.ts';
import { usePages } from '../client/paging.ts';
import { Button } from '../parts/buttons.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import { Badge } from '../parts/rows.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { counted, figure, moment } from '../text/figures.ts';

const REFRESH_MS = 5000;

/** What finds a group's inputs. All but its id only spare the server a long search. */
export type GroupAddress = { group: string; vehicleId?: string; from?: string; to?: string };

export function RejectionGroups(): JSX.Element {
  const [q, setQ] = useState('');
  const [before, setBefore] = useState<string>();
  const pages = usePages<RejectionGroup, { earlier: string | null }>(
    'rejected/groups',
    { q, before },
    REFRESH_MS,
  );
  const earlier = pages.value?.earlier;
  return (
    <>
      <SearchBox label="Find by reason or vehicle" onSearch={setQ} />
      {(earlier || before) && (
        <div class="stretch">
          <p class="hint">{before ? 'Earlier inputs' : `The latest ${figure(GROUPED_REJECTIONS)} inputs`}</p>
          {before && (
            <Button look="quiet" onClick={() => setBefore(undefined)}>
              Latest
            </Button>
          )}
          {earlier && (
            <Button look="quiet" onClick={() => setBefore(earlier)}>
              Earlier
            </Button>
          )}
        </div>
      )}
      <PagedList
        pages={pages}
        label="Rejected inputs"
        class="stack tight"
        empty={q ? <NoneFound noun="rejected input" /> : <p class="hint">Nothing has been rejected.</p>}
      >
        {(group) => <GroupCard key={group.id} group={group} />}
      </PagedList>
    </>
  );
}

function GroupCard({
  group: { id, count, firstReceivedAt, latest },
}: {
  group: RejectionGroup;
}): JSX.Element {
  const { vehicleId, reason, receivedAt } = latest;
  const to = new Date(Date.parse(receivedAt) + 1).toISOString();
  return (
    <li class="tile">
      <header>
        <strong>{senderOf(vehicleId)}</strong>
        <Badge tone="warning">{counted(count, 'input')}</Badge>
      </header>
      <p>{reason}</p>
      <footer>
        <span>Latest: {moment(receivedAt)}</span>
        <Button
          look="quiet"
          onClick={() => open({ kind: 'rejections', group: id, vehicleId, from: firstReceivedAt, to })}
        >
          Show inputs
        </Button>
      </footer>
    </li>
  );
}

export function RejectedInputs({ group, vehicleId, from, to }: GroupAddress): JSX.Element {
  const pages = usePages<Rejection>('rejected', { group, vehicleId, from, to, order: 'desc' }, REFRESH_MS);
  return (
    <Sheet title="Rejected inputs" subtitle={senderOf(vehicleId)}>
      <PagedList pages={pages} label="Inputs" class="stack tight" empty={<NoneFound noun="rejected input" />}>
        {({ id, reason, input, origin, receivedAt }) => (
          <li key={id} class="tile">
            <strong>{reason}</strong>
            <pre>{input}</pre>
            <footer>
              {moment(receivedAt)} · {origin}
            </footer>
          </li>
        )}
      </PagedList>
    </Sheet>
  );
}

function senderOf(vehicleId: string | undefined): string {
  return vehicleId === undefined ? 'No vehicle named' : vehicleLabel(vehicleId);
}
