import { Check, CheckCheck } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import { useAlertPages } from '../client/alert-pages.ts';
import { IconButton } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import type { Subject } from '../parts/subject-picker.tsx';
import { acknowledge, INBOX_TYPES } from '../state/alerts.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { AlertRow } from './alert-row.tsx';

const STATES = { waiting: 'Breaches and alarms that wait', taken: 'Those that are acknowledged' };

export function Inbox({ subject }: { subject?: Subject }): JSX.Element {
  const [state, setState] = useState<keyof typeof STATES>('waiting');
  const acknowledged = state === 'taken';
  const pages = useAlertPages({ ...subject?.query, types: INBOX_TYPES, acknowledged });
  return (
    <>
      <div class="toolbar">
        <Select label="Which alerts" hidesLabel options={STATES} value={state} onValue={setState} />
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Inbox"
          holdsBy={({ id }) => id}
          empty={subject || acknowledged ? <NoneFound noun="alert" /> : <NothingWaits />}
        >
          {(alert) => (
            <AlertRow
              key={alert.id}
              alert={alert}
              action={mayEdit.value && !alert.acknowledgedAt && <Tick alert={alert} />}
            />
          )}
        </PagedList>
      </div>
    </>
  );
}

function Tick({ alert }: { alert: StoredAlert }): JSX.Element {
  const take = (event: MouseEvent): void => {
    // The next row moves under the second half of a double click, and an acknowledgement cannot be taken back.
    if (event.detail > 1) return;
    acknowledge(alert.id).catch(({ message }: Error) => announce('It was not acknowledged.', [message]));
  };
  return <IconButton icon={Check} label="Acknowledge with no note" onClick={take} />;
}

function NothingWaits(): JSX.Element {
  return (
    <Empty icon={CheckCheck} title="Nothing is waiting">
      <p>A breach or an alarm stays here until somebody acknowledges it.</p>
    </Empty>
  );
}
