import { Bell, Send } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Alert } from '../../../schemas/alert.ts';
import type { Delivery } from '../../../schemas/delivery.ts';
import type { Page } from '../../../schemas/query.ts';
import { useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Segments } from '../parts/form.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { alertFilter, alerts, historyError } from '../state/alerts.ts';
import { showTab } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { status } from '../state/status.ts';
import { counted } from '../text/figures.ts';
import { AlertRow } from './alert-row.tsx';
import { Deliveries } from './deliveries.tsx';
import { NoVehicles } from './no-vehicles.tsx';

export function AlertList(): JSX.Element {
  return (
    <>
      <div class="toolbar">
        <Segments
          label="Show"
          hidesLabel
          options={{ all: 'All', breaches: 'Breaches', messages: 'Messages' }}
          value={alertFilter.value}
          onValue={(value) => {
            alertFilter.value = value;
          }}
        />
      </div>
      <div class="scroller">
        {alertFilter.value === 'messages' ? <Messages /> : <Feed key={alertFilter.value} />}
      </div>
    </>
  );
}

/** It holds still under the pointer, so that a click lands on the alert that it was aimed at. */
function Feed(): JSX.Element {
  const [held, setHeld] = useState<Alert[]>();
  const newest = alerts.value;
  if (!newest) return <Waiting />;
  if (newest.length === 0) return historyError.value ? <Message error={historyError.value} /> : <NoAlerts />;
  const waitingCount = held ? newest.filter(({ id }) => !held.some((old) => old.id === id)).length : 0;
  return (
    <>
      <ul
        class="rows"
        aria-label="Alerts"
        onPointerEnter={() => setHeld(newest)}
        onPointerLeave={() => setHeld(undefined)}
      >
        {(held ?? newest).map((alert) => (
          <AlertRow key={alert.id} alert={alert} />
        ))}
      </ul>
      {waitingCount > 0 && <span class="waiting">Paused · {counted(waitingCount, 'new alert')}</span>}
    </>
  );
}

function NoAlerts(): JSX.Element {
  if (status.value?.vehicles === 0) return <NoVehicles />;
  return (
    <Empty icon={Bell} title={alertFilter.value === 'breaches' ? 'No breaches' : 'No alerts yet'}>
      <p>They appear here the moment a vehicle enters, leaves or breaches a fence.</p>
      {mayEdit.value && (
        <Button look="primary" onClick={() => showTab('fences', { kind: 'draw', shape: 'circle' })}>
          Draw a fence
        </Button>
      )}
    </Empty>
  );
}

function Messages(): JSX.Element {
  const { value, error, refresh } = useResource<Page<Delivery>>('deliveries', { order: 'desc', limit: 50 });
  if (!value) return <Waiting error={error} />;
  if (value.items.length > 0) return <Deliveries items={value.items} onChange={refresh} />;
  return (
    <Empty icon={Send} title="No messages yet">
      <p>
        Give a fence or a tether someone to notify. Each text, e-mail and webhook then shows here, with
        whether it arrived.
      </p>
    </Empty>
  );
}
