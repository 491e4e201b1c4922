import { Send, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Channel, TrialResult } from '../../../schemas/delivery.ts';
import type { Destination } from '../../../schemas/fence.ts';
import { api } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { Button, IconButton } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { inFormTerms } from '../text/form-terms.ts';
import { CHANNEL_ICONS, OUTCOMES } from './deliveries.tsx';
import { RecipientOptions } from './recipient-options.tsx';

const CHANNELS: Record<Channel, { name: string; label: string; example: string }> = {
  sms: { name: 'Text', label: 'Phone number', example: '+15125550100' },
  email: { name: 'E-mail', label: 'E-mail address', example: 'ops@example.com' },
  webhook: { name: 'Webhook', label: 'Webhook URL', example: 'https://example.com/hook' },
  mqtt: { name: 'MQTT', label: 'MQTT topic', example: 'depot/gate' },
};
const ALL_CHANNELS = Object.keys(CHANNELS) as Channel[];

interface Props<Value> {
  owner?: string;
  /** That of a saved fence. The page never has a webhook's secret or password, so a trial takes them from there. */
  fenceId?: string;
  value: Value;
  onValue(value: Value): void;
}

/** Whom a fence notifies. */
export function Destinations({ owner, fenceId, value, onValue }: Props<Destination[]>): JSX.Element {
  return (
    <fieldset class="field" name="notify">
      <legend>Notify</legend>
      {value.map((destination, index) => (
        <DestinationRow
          key={`${index} of ${value.length}`}
          name={`notify.${index}`}
          owner={owner}
          fenceId={fenceId}
          value={destination}
          onValue={(changed) => onValue(value.with(index, changed))}
          onRemove={() => onValue(value.toSpliced(index, 1))}
        />
      ))}
      <div class="actions channels">
        {ALL_CHANNELS.map((channel) => (
          <Button
            key={channel}
            icon={CHANNEL_ICONS[channel]}
            onClick={() => onValue([...value, { [channel]: '' }])}
          >
            {CHANNELS[channel].name}
          </Button>
        ))}
      </div>
    </fieldset>
  );
}

function DestinationRow({
  name,
  owner,
  fenceId,
  value,
  onValue,
  onRemove,
}: Props<Destination> & { name: string; onRemove(): void }): JSX.Element {
  const channel = ALL_CHANNELS.find((one) => value[one] !== undefined) ?? 'sms';
  const [trial, setTrial] = useState<TrialResult>();
  const action = useAction();
  const labels = new Map(['destination', channel].map((path) => [path, CHANNELS[channel].label]));
  const sendTrial = async (): Promise<void> => {
    setTrial(undefined);
    setTrial(
      await api<TrialResult>('notifications/test', {
        method: 'POST',
        query: { owner },
        body: { ...value, fenceId },
      }),
    );
  };
  return (
    <div class="recipient">
      <div class="destination">
        <input
          required
          name={`${name}.${channel}`}
          aria-label={CHANNELS[channel].label}
          placeholder={CHANNELS[channel].example}
          value={value[channel]}
          onInput={(event) => onValue({ ...value, [channel]: event.currentTarget.value })}
        />
        <IconButton icon={Send} label="Send a trial message" onClick={() => action.run(sendTrial)} />
        <IconButton icon={X} label="Remove" onClick={onRemove} />
      </div>
      <Message error={action.error && inFormTerms(action.error, labels)} />
      {trial && (
        <p role="status" class={`message ${OUTCOMES[trial.status].tone}`}>
          Trial: {OUTCOMES[trial.status].name.toLowerCase()}. {trial.reason}
        </p>
      )}
      <RecipientOptions name={name} value={value} onValue={onValue} />
    </div>
  );
}
