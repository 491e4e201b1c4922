import { type LucideIcon, Mail, MessageSquare, RadioTower, RotateCw, Webhook, X } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Channel, Delivery, DeliveryStatus } from '../../../schemas/delivery.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { Badge, type Tone } from '../parts/rows.tsx';
import { open } from '../state/navigation.ts';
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

/** They are for the recipient, and are long. */
const LINK_LINES = /\nhttps?:\S+/g;
const RETRYING = { name: 'Failing, will retry', tone: 'danger' } as const;

interface CardProps {
  delivery: Delivery;
  linksToAlert?: boolean;
  onChange(): void;
}

export function DeliveryCard({ delivery, linksToAlert, onChange }: CardProps): JSX.Element {
  const { id, status, attemptCount, nextAttemptAt } = delivery;
  const Icon = CHANNEL_ICONS[delivery.channel];
  // A pending message has a reason once an attempt has failed.
  const outcome = status === 'pending' && delivery.reason ? RETRYING : OUTCOMES[status];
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
        <Badge tone={outcome.tone}>{outcome.name}</Badge>
      </header>
      <p>{delivery.message.replace(LINK_LINES, '')}</p>
      {delivery.reason && <p class="reason">{delivery.reason}</p>}
      <footer>
        <span>
          {moment(delivery.createdAt)} · {counted(attemptCount, 'attempt')}
          {nextAttemptAt && ` · next at ${moment(nextAttemptAt)}`}
        </span>
        {linksToAlert && (
          <Button look="quiet" onClick={() => open({ kind: 'alert', id: delivery.alertId })}>
            Alert
          </Button>
        )}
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
