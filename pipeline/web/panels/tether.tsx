import { Anchor, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Visit } from '../../../schemas/alert.ts';
import { type Fence, tetherId } from '../../../schemas/fence.ts';
import type { LiveVehicle } from '../../../schemas/live-vehicle.ts';
import { attributeFilter, matchesFilter } from '../../search/attribute-match.ts';
import { api, pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { Confirm } from '../parts/confirm.tsx';
import { Row, type Tone } from '../parts/rows.tsx';
import { Section } from '../parts/sheet.tsx';
import { refreshFences } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { whyDisarmed } from '../text/arming.ts';
import { distance } from '../text/figures.ts';
import { RULES } from '../text/wording.ts';
import { TetherForm } from './tether-form.tsx';

const OTHERS_REFRESH_MS = 10_000;

type Vehicle = LiveVehicle & { breaches: Visit[] | null };

interface TetherProps {
  vehicle: Vehicle;
  place: { latitude: number; longitude: number };
}

/** The vehicle's tether, or the form that makes one. */
export function Tether({ vehicle, place }: TetherProps): JSX.Element | null {
  const { vehicleId, owner } = vehicle;
  const path = pathOf('fences', tetherId(vehicleId));
  const stored = useResource<Fence>(path, { owner });
  const [isTouched, setIsTouched] = useState(false);
  // For a vehicle with no owner, an admin's request also finds a former owner's tether.
  const own = stored.value?.owner === owner ? stored.value : undefined;
  // Failing that, an admin's own tether, or one that a former owner left. Beside the owner's, the id would be ambiguous.
  const anyones = useResource<Fence>(path, own ? { owner } : {}, OTHERS_REFRESH_MS);
  const other = anyones.value?.owner === owner ? undefined : anyones.value;
  // Saving never writes over a tether, so the form is safe to offer after a failed request too.
  const isVacant = !own && (stored.value ?? stored.error) !== undefined;
  const showsForm = mayEdit.value && !vehicle.retired && (isVacant || isTouched);
  const onChange = (isDone: boolean): void => {
    setIsTouched(!isDone);
    stored.refresh();
  };
  if (!own && !other && !showsForm) return null;
  return (
    <Section title="Tether">
      {own && <TetherRow tether={own} vehicle={vehicle} onRemoved={stored.refresh} />}
      {other && <TetherRow tether={other} vehicle={vehicle} onRemoved={anyones.refresh} />}
      {showsForm && (
        <TetherForm
          vehicleId={vehicleId}
          owner={owner}
          place={place}
          rival={own}
          isTouched={isTouched}
          onTouch={() => setIsTouched(true)}
          onChange={onChange}
        />
      )}
    </Section>
  );
}

function TetherRow({
  tether,
  vehicle,
  onRemoved,
}: {
  tether: Fence;
  vehicle: Vehicle;
  onRemoved(): void;
}): JSX.Element {
  const { id, owner } = tether;
  const remove = async (): Promise<void> => {
    await api(pathOf('fences', id), { method: 'DELETE', query: { owner } });
    announce('The tether is off.');
    refreshFences();
    onRemoved();
  };
  return (
    <>
      <ul class="rows">
        <Row icon={Anchor} {...stateOf(tether, vehicle)} onOpen={() => open({ kind: 'fence', id, owner })} />
      </ul>
      {mayEdit.value && (
        <Confirm
          icon={X}
          labels={['Take it off', 'Delete the tether', 'Keep it']}
          consequence="Its recipients and schedule go with it."
          onConfirm={remove}
        />
      )}
    </>
  );
}

/** It is green only if leaving the circle now would raise a breach. */
function stateOf(tether: Fence, vehicle: Vehicle): { tone: Tone; title: string; subtitle: string } {
  const idle = (title: string, subtitle: string): ReturnType<typeof stateOf> => ({
    tone: 'plain',
    title,
    subtitle,
  });
  if (tether.owner !== undefined && tether.owner !== vehicle.owner)
    return idle("A former owner's tether", `It is ${tether.owner}'s, and no longer applies`);
  if (vehicle.retired) return idle('Its tether does not apply', 'The vehicle is retired');
  const { vehicles, tags, where } = tether;
  const isHeld =
    (!vehicles && !tags) ||
    vehicles?.includes(vehicle.vehicleId) ||
    tags?.some((tag) => vehicle.tags.includes(tag));
  if (!isHeld) return idle('Its tether does not apply', 'It was changed to other vehicles');
  if (tether.rule !== 'keep-in')
    return idle('Its tether does not keep it in', `Its rule is now “${RULES[tether.rule].name}”`);
  const disarmed = whyDisarmed(tether);
  if (disarmed) return idle(`Its tether ${disarmed.state}`, disarmed.detail);
  if (where && !matchesFilter(vehicle.attributes, attributeFilter(where)))
    return idle('Its tether does not apply now', 'Its conditions are not met');

  const reach = tether.radiusMeters === undefined ? 'its area' : distance(tether.radiusMeters);
  const numbers = tether.notify?.flatMap(({ sms }) => sms ?? []) ?? [];
  const subtitle = `Texts ${numbers.join(', ') || 'nobody'}`;
  const isBreached = vehicle.breaches?.some(
    ({ fenceId, fenceOwner }) => fenceId === tether.id && fenceOwner === tether.owner,
  );
  return isBreached
    ? { tone: 'danger', title: `Outside its tether of ${reach}`, subtitle }
    : { tone: 'good', title: `Tethered within ${reach}`, subtitle };
}
