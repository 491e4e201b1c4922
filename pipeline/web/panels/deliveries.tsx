import { type LucideIcon, Mail, MessageSquare, RadioTower, RotateCw, Webhook, X } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Channel, Delivery, DeliveryStatus } from '../../../schemas/delivery.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { Badge, type Tone } from '../parts/rows.tsx';
import { mayEdit } from '../state/session.ts';
import { counted, moment } from '../text/figures.ts';

export const CHANNEL_ICONS: Record<Channel, LucideIcon> = {
  sms: MessageSquare,
  email: Mail,
  webhook: Webhook,
  mqtt: RadioTower,
};

export const OUTCOMES: Record<DeliveryStatus, { name: string; tone: Tone }> = {
  delivered: { name: 'Delivered', tone: 'good' },
  pending: { name: 'Sending', tone: 'info' },
  failed: { name: 'Failed', tone: 'danger' },
  held: { name: 'Held back', tone: 'warning' },
  unconfigured: { name: 'Not sent', tone: 'warning' },
  cancelled: { name: 'Cancelled', tone: 'warning' },
};

export function Deliveries({ items, onChange }: { items: Delivery[]; onChange(): void }): JSX.Element {
  return (
    <ul class="stack tight" aria-label="Messages">
      {items.map((delivery) => (
        <DeliveryCard key={delivery.id} delivery={delivery} onChange={onChange} />
      ))}
    </ul>
  );
}

function DeliveryCard({ delivery, onChange }: { delivery: Delivery; onChange(): void }): JSX.Element {
  const { id, status, attemptCount, nextAttemptAt } = delivery;
  const Icon = CHANNEL_ICONS[delivery.channel];
  const action = useAction();
  const ask = async (deed: 'retry' | 'cancel'): Promise<void> => {
    await api(`${pathOf('deliveries', id)}/${deed}`, { method: 'POST' });
    onChange();
  };
  return (
    <li class="tile">
      <header>
        <Icon size={15} />
        <strong>{delivery.to}</strong>
        <Badge tone={OUTCOMES[status].tone}>{OUTCOMES[status].name}</Badge>
      </header>
      <p>{delivery.message}</p>
      {delivery.reason && <p class="reason">{delivery.reason}</p>}
      <footer>
        <span>
          {moment(delivery.createdAt)} · {counted(attemptCount, 'attempt')}
          {nextAttemptAt && ` · next at ${moment(nextAttemptAt)}`}
        </span>
        {mayEdit.value && status !== 'delivered' && status !== 'pending' && (
          <Button
            look="quiet"
            icon={RotateCw}
            isBusy={action.isBusy}
            onClick={() => action.run(() => ask('retry'))}
          >
            Send again
          </Button>
        )}
        {mayEdit.value && status === 'pending' && (
          <Button
            look="quiet"
            icon={X}
            isBusy={action.isBusy}
            onClick={() => action.run(() => ask('cancel'))}
          >
            Cancel
          </Button>
        )}
      </footer>
      <Message error={action.error} />
    </li>
  );
}
