import { Bell } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ALERT_TYPES, type AlertType } from '../../../schemas/rules.ts';
import { useAlertPages } from '../client/alert-pages.ts';
import { Button } from '../parts/buttons.tsx';
import { Segments, Select } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import { type Subject, SubjectPicker } from '../parts/subject-picker.tsx';
import { inboxCount } from '../state/inbox.ts';
import { showTab, tab } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { status } from '../state/status.ts';
import { dayRange } from '../text/days.ts';
import { capitalised } from '../text/figures.ts';
import { AlertRow } from './alert-row.tsx';
import { Inbox } from './inbox.tsx';
import { MessageList } from './message-list.tsx';
import { NoVehicles } from './no-vehicles.tsx';

const VIEWS = { alerts: AllAlerts, inbox: Inbox, messages: MessageList };
const TYPES: Record<string, string> = {
  '': 'Every type',
  ...Object.fromEntries(ALERT_TYPES.map((type) => [type, capitalised(type)])),
};

/** Its three lists share the vehicle or fence that they are narrowed to. */
export function AlertList(): JSX.Element {
  const [subject, setSubject] = useState<Subject>();
  const view = tab.value as keyof typeof VIEWS;
  const View = VIEWS[view];
  const inbox = inboxCount.value ? `Inbox (${inboxCount.value})` : 'Inbox';
  return (
    <>
      <div class="toolbar stack tight">
        <Segments
          label="Show"
          hidesLabel
          options={{ alerts: 'All', inbox, messages: 'Messages' }}
          value={view}
          onValue={(next) => showTab(next)}
        />
        <SubjectPicker value={subject} onValue={setSubject} />
      </div>
      <View subject={subject} />
    </>
  );
}

function AllAlerts({ subject }: { subject?: Subject }): JSX.Element {
  const [type, setType] = useState('');
  const [day, setDay] = useState('');
  const pages = useAlertPages({
    ...subject?.query,
    types: type ? [type as AlertType] : undefined,
    to: day ? dayRange(day, day).to : undefined,
  });
  return (
    <>
      <div class="toolbar filters">
        <label class="dated">
          Up to
          <input
            type="date"
            max="9998-12-31"
            onInput={({ currentTarget: input }) => input.validity.valid && setDay(input.value)}
          />
        </label>
        <Select label="Type" hidesLabel options={TYPES} value={type} onValue={setType} />
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Alerts"
          holdsBy={({ id }) => id}
          empty={subject || type || day ? <NoneFound noun="alert" /> : <NoAlerts />}
        >
          {(alert) => <AlertRow key={alert.id} alert={alert} />}
        </PagedList>
      </div>
    </>
  );
}

function NoAlerts(): JSX.Element {
  if (status.value?.vehicles === 0) return <NoVehicles />;
  return (
    <Empty icon={Bell} title="No alerts yet">
      <p>They appear here the moment a vehicle enters, leaves or breaches a fence.</p>
      {mayEdit.value && (
        <Button look="primary" onClick={() => showTab('fences', { kind: 'draw', shape: 'circle' })}>
          Draw a fence
        </Button>
      )}
    </Empty>
  );
}
