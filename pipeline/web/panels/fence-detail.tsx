import { Pencil, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Alert } from '../../../schemas/alert.ts';
import type { Fence } from '../../../schemas/fence.ts';
import type { Page } from '../../../schemas/query.ts';
import { api, pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Message, Waiting } from '../parts/message.tsx';
import { Badge, Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { type Condition, conditionsOf, OPERATORS, operandText } from '../state/conditions.ts';
import { fenceLabel, refreshFences, vehicleLabel } from '../state/in-view.ts';
import { goBack, open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { whyDisarmed } from '../text/arming.ts';
import { counted, distance, duration, moment } from '../text/figures.ts';
import { RULES, shapeName } from '../text/wording.ts';
import { AlertRow } from './alert-row.tsx';
import { RULE_TONES } from './fence-list.tsx';

/** A fence can be megabytes long, and seldom changes. */
const FENCE_REFRESH_MS = 30_000;
const MAX_NAMED_VEHICLES = 5;
const FLAGS = ['movement', 'alarms', 'crossings'] as const;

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
  const disarmed = whyDisarmed(fence);
  const alerts = latest.value?.items.filter(({ fenceOwner }) => fenceOwner === fence.owner) ?? [];
  return (
    <Sheet
      title={fenceLabel(fence)}
      subtitle={shapeName(fence)}
      aside={<Badge tone={RULE_TONES[fence.rule]}>{RULES[fence.rule].name}</Badge>}
    >
      <Message warning={error && `This may be out of date. ${error}`} />
      {disarmed && (
        <p class="message plain">
          It {disarmed.state}, and raises nothing. {disarmed.detail}.
        </p>
      )}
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
    'Oldest position': fence.maxAgeSeconds !== undefined && duration(fence.maxAgeSeconds),
    'Only while': where && conditionsOf(where).map(conditionText).join('\n'),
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

function conditionText(condition: Condition): string {
  return `${condition.attribute} ${OPERATORS[condition.operator]} ${operandText(condition)}`;
}

function Changes({ fence }: { fence: Fence }): JSX.Element {
  const remove = async (): Promise<void> => {
    await api(pathOf('fences', fence.id), { method: 'DELETE', query: { owner: fence.owner } });
    announce(`Deleted ${fenceLabel(fence)}.`);
    refreshFences();
    goBack();
  };
  return (
    <Confirm
      icon={Trash2}
      labels={['Delete', 'Delete for good', 'Keep it']}
      consequence="Its open visits end, and nobody is notified. Its history stays."
      onConfirm={remove}
    >
      <Button icon={Pencil} onClick={() => open({ kind: 'edit', id: fence.id, owner: fence.owner })}>
        Edit
      </Button>
    </Confirm>
  );
}
