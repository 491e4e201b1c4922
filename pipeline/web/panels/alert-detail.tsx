import { Navigation, Pentagon } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Alert } from '../../../schemas/alert.ts';
import type { Delivery } from '../../../schemas/delivery.ts';
import type { Page } from '../../../schemas/query.ts';
import { pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { flyTo, liveMap } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Waiting } from '../parts/message.tsx';
import { Badge, Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { shownAlert } from '../state/selection.ts';
import { session } from '../state/session.ts';
import { capitalised, coordinates, distance, figure, moment } from '../text/figures.ts';
import { deedOf } from '../text/wording.ts';
import { ALERT_LOOKS } from './alert-row.tsx';
import { Deliveries } from './deliveries.tsx';

export function AlertDetail({ id }: { id: string }): JSX.Element {
  const { value: alert, error } = useResource<Alert>(pathOf('alerts', id));
  useEffect(() => {
    const { latitude, longitude } = alert ?? {};
    if (latitude !== undefined && longitude !== undefined) flyTo({ latitude, longitude });
    shownAlert.value = alert;
    return () => {
      shownAlert.value = undefined;
    };
  }, [alert?.id, liveMap.value]);
  if (alert) return <LoadedAlert alert={alert} />;
  return (
    <Sheet title="Alert">
      <Waiting error={error} />
    </Sheet>
  );
}

function LoadedAlert({ alert }: { alert: Alert }): JSX.Element {
  const { vehicleId, latitude, longitude, speed, distanceMeters, thresholdMeters } = alert;
  const sent = useResource<Page<Delivery>>(`${pathOf('alerts', alert.id)}/deliveries`);
  const viewer = session.value?.owner;
  const seesFence = viewer === undefined || viewer === alert.fenceOwner;
  return (
    <Sheet
      title={vehicleLabel(vehicleId)}
      subtitle={deedOf(alert)}
      aside={<Badge tone={ALERT_LOOKS[alert.type].tone}>{capitalised(alert.type)}</Badge>}
    >
      <Facts
        of={{
          Time: moment(alert.timestamp) + (alert.late ? ', found in late positions' : ''),
          Place: latitude !== undefined && longitude !== undefined && coordinates(latitude, longitude),
          Alarm: alert.type === 'alarm' && String(alert.attributes?.alarm),
          Near: alert.aroundVehicleId !== undefined && vehicleLabel(alert.aroundVehicleId),
          Speed: speed !== undefined && `${figure(speed)} km/h`,
          Distance: distanceMeters !== undefined && distance(distanceMeters),
          Radius: thresholdMeters !== undefined && distance(thresholdMeters),
          Owner: viewer === undefined && alert.owner,
        }}
      />
      <div class="actions">
        <Button icon={Navigation} onClick={() => open({ kind: 'vehicle', vehicleId })}>
          Vehicle
        </Button>
        {seesFence && (
          <Button
            icon={Pentagon}
            onClick={() => open({ kind: 'fence', id: alert.fenceId, owner: alert.fenceOwner })}
          >
            Fence
          </Button>
        )}
      </div>
      <Section title="Notifications">
        {!sent.value && <Waiting error={sent.error} />}
        {sent.value?.items.length === 0 && <p class="hint">No message has been sent for this alert.</p>}
        {sent.value && <Deliveries items={sent.value.items} onChange={sent.refresh} />}
      </Section>
    </Sheet>
  );
}
