import { Pencil, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Alert } from '../../../schemas/alert.ts';
import type { Comparison, Fence, Scalar } from '../../../schemas/fence.ts';
import type { Page } from '../../../schemas/query.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Message, Waiting } from '../parts/message.tsx';
import { Badge, Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { fenceLabel, refreshFences, vehicleLabel } from '../state/in-view.ts';
import { goBack, open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { counted, distance, duration, moment } from '../text/figures.ts';
import { RULES, shapeName } from '../text/wording.ts';
import { AlertRow } from './alert-row.tsx';
import { RULE_TONES } from './fence-list.tsx';

/** A fence can be megabytes long, and seldom changes. */
const FENCE_REFRESH_MS = 30_000;
const MAX_NAMED_VEHICLES = 5;
const FLAGS = ['movement', 'alarms', 'crossings'] as const;
const OPERATORS = { lt: '<', lte: '≤', gt: '>', gte: '≥', in: 'is one of' };

export function FenceDetail({ id, owner }: { id: string; owner?: string }): JSX.Element {
  const { value: fence, error } = useResource<Fence>(pathOf('fences', id), { owner }, FENCE_REFRESH_MS);
  const latest = useResource<Page<Alert>>('alerts', { owner, fenceId: id, order: 'desc', limit: 10 });
  if (!fence) {
    return (
      <Sheet title="Fence">
        <Waiting error={error} />
      </Sheet>
    );
  }
  const alerts = latest.value?.items.filter(({ fenceOwner }) => fenceOwner === fence.owner) ?? [];
  return (
    <Sheet
      title={fenceLabel(fence)}
      subtitle={shapeName(fence)}
      aside={<Badge tone={RULE_TONES[fence.rule]}>{RULES[fence.rule].name}</Badge>}
    >
      <Facts of={factsOf(fence)} />
      {mayEdit.value && <Changes fence={fence} />}
      {alerts.length > 0 && (
        <Section title="Latest alerts">
          <ul class="rows">
            {alerts.map((alert) => (
              <AlertRow key={alert.id} alert={alert} />
            ))}
          </ul>
        </Section>
      )}
    </Sheet>
  );
}

export function factsOf(fence: Fence): Record<string, string | false | undefined> {
  const { notify = [], schedule, around, where } = fence;
  const windows = schedule?.windows.map(
    ({ days, from, to }) => `${days?.join(' ') ?? 'daily'} ${from}–${to}`,
  );
  return {
    'Applies to': fence.vehicles || fence.tags ? selectionText(fence) : 'All vehicles',
    'Moves with': around && selectionText(around),
    'Only while': where && Object.entries(where).map(conditionText).join('\n'),
    Notifies:
      notify.map(({ sms, email, webhook, mqtt }) => sms ?? email ?? webhook ?? `MQTT: ${mqtt}`).join('\n') ||
      'Nobody',
    'Confirm after': fence.confirmSeconds !== undefined && duration(fence.confirmSeconds),
    Margin: distance(fence.marginMeters),
    'Longest stay': fence.dwellSeconds !== undefined && duration(fence.dwellSeconds),
    'Longest silence': fence.silentSeconds !== undefined && duration(fence.silentSeconds),
    'Speed limit': fence.speedLimitKmh !== undefined && `${fence.speedLimitKmh} km/h`,
    'Longest idling': fence.idleSeconds !== undefined && duration(fence.idleSeconds),
    'Also reports': FLAGS.filter((flag) => fence[flag]).join(', ') || undefined,
    From: fence.startsAt && moment(fence.startsAt),
    Until: fence.endsAt && moment(fence.endsAt),
    Armed: windows && [...windows, schedule?.timeZone].join('\n'),
    Owner: fence.owner,
    Id: fence.id,
  };
}

function selectionText({ vehicles = [], tags = [] }: Pick<Fence, 'vehicles' | 'tags'>): string {
  const named =
    vehicles.length > MAX_NAMED_VEHICLES ? [counted(vehicles.length, 'vehicle')] : vehicles.map(vehicleLabel);
  return [...named, ...tags.map((tag) => `tag ${tag}`)].join('\n') || 'No vehicle';
}

function conditionText([name, wanted]: [string, Scalar | Comparison]): string {
  if (typeof wanted !== 'object') return `${name} is ${wanted}`;
  const parts = Object.entries(wanted).map(
    ([operator, operand]) => `${OPERATORS[operator as keyof Comparison]} ${[operand].flat().join(', ')}`,
  );
  return `${name} ${parts.join(' and ')}`;
}

function Changes({ fence }: { fence: Fence }): JSX.Element {
  const [isAsking, setIsAsking] = useState(false);
  const action = useAction();
  const remove = async (): Promise<void> => {
    await api(pathOf('fences', fence.id), { method: 'DELETE', query: { owner: fence.owner } });
    announce(`Deleted ${fenceLabel(fence)}.`);
    refreshFences();
    goBack();
  };
  // The second button is the same element in both states, so it keeps the focus, and a double click is harmless.
  return (
    <div class="stack">
      <div class="actions">
        {isAsking ? (
          <Button look="danger" isBusy={action.isBusy} onClick={() => action.run(remove)}>
            Delete for good
          </Button>
        ) : (
          <Button icon={Pencil} onClick={() => open({ kind: 'edit', id: fence.id, owner: fence.owner })}>
            Edit
          </Button>
        )}
        <Button icon={isAsking ? undefined : Trash2} onClick={() => setIsAsking(!isAsking)}>
          {isAsking ? 'Keep it' : 'Delete'}
        </Button>
      </div>
      {isAsking && <p class="hint">Its open visits end, and nobody is notified. Its history stays.</p>}
      <Message error={action.error} />
    </div>
  );
}
