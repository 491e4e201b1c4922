import { Navigation, Pentagon } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import type { Alert } from '../../../schemas/alert.ts';
import type { Delivery } from '../../../schemas/delivery.ts';
import { speedToShow } from '../../../schemas/names.ts';
import { pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { usePages } from '../client/paging.ts';
import { flyTo } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Message, Outdated, Waiting } from '../parts/message.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { Badge, Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { arrivals } from '../state/alerts.ts';
import { vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { shownAlert, useShown } from '../state/selection.ts';
import { ownerToShow, session } from '../state/session.ts';
import { capitalised, coordinates, distance, duration, moment } from '../text/figures.ts';
import { deedOf } from '../text/wording.ts';
import { Acknowledgement } from './acknowledgement.tsx';
import { ALERT_LOOKS } from './alert-row.tsx';
import { DeliveryCard } from './deliveries.tsx';

export function AlertDetail({ id }: { id: string }): JSX.Element {
  const { value, error, isMissing, refresh } = useResource<StoredAlert>(pathOf('alerts', id));
  // The stream's copy serves while the history is slow or away.
  const alert =
    value ?? (isMissing ? undefined : arrivals.peek().find((arrival) => arrival.alert.id === id)?.alert);
  useShown<Alert>(shownAlert, alert);
  useEffect(() => {
    const { latitude, longitude } = alert ?? {};
    if (latitude !== undefined && longitude !== undefined) flyTo({ latitude, longitude });
  }, [alert === undefined]);
  if (!alert) {
    return (
      <Sheet title="Alert">
        <Waiting error={isMissing ? 'This alert has been erased, or this key may not see it.' : error} />
      </Sheet>
    );
  }
  const { vehicleId, fenceId, fenceOwner } = alert;
  const viewer = session.value?.owner;
  const seesFence = viewer === undefined || viewer === fenceOwner;
  return (
    <Sheet
      title={vehicleLabel(vehicleId)}
      subtitle={deedOf(alert)}
      aside={<Badge tone={ALERT_LOOKS[alert.type].tone}>{capitalised(alert.type)}</Badge>}
    >
      <Outdated error={error} />
      {alert.superseded && <Message warning="Positions that came late have shown this alert to be wrong." />}
      <Facts of={factsOf(alert)} />
      <div class="actions">
        <Button icon={Navigation} onClick={() => open({ kind: 'vehicle', vehicleId })}>
          Vehicle
        </Button>
        {seesFence && (
          <Button icon={Pentagon} onClick={() => open({ kind: 'fence', id: fenceId, owner: fenceOwner })}>
            Fence
          </Button>
        )}
      </div>
      <Acknowledgement alert={alert} onChange={refresh} />
      <Section title="Notifications">
        {seesFence ? (
          <Notifications alertId={id} />
        ) : (
          <p class="hint">This is an admin's fence, so only an admin sees whom it told.</p>
        )}
      </Section>
    </Sheet>
  );
}

function factsOf(alert: Alert): Record<string, string | false | undefined> {
  const { latitude, longitude, speed, limitKmh, limitSeconds, distanceMeters, thresholdMeters } = alert;
  return {
    Time: moment(alert.timestamp) + (alert.late ? ', found in late positions' : ''),
    Place: latitude !== undefined && longitude !== undefined && coordinates(latitude, longitude),
    Alarm: alert.type === 'alarm' && String(alert.attributes?.alarm),
    Near: alert.aroundVehicleId !== undefined && vehicleLabel(alert.aroundVehicleId),
    Speed: speed !== undefined && `${speedToShow(speed, limitKmh)} km/h`,
    'Speed limit': limitKmh !== undefined && `${limitKmh} km/h`,
    'Time allowed': limitSeconds !== undefined && duration(limitSeconds),
    Distance: distanceMeters !== undefined && distance(distanceMeters),
    Radius: thresholdMeters !== undefined && distance(thresholdMeters),
    Owner: ownerToShow(alert.owner),
  };
}

function Notifications({ alertId }: { alertId: string }): JSX.Element {
  const pages = usePages<Delivery>(`${pathOf('alerts', alertId)}/deliveries`);
  return (
    <PagedList
      pages={pages}
      label="Messages"
      class="stack tight"
      empty={<p class="hint">No message has been sent for this alert.</p>}
    >
      {(delivery) => <DeliveryCard key={delivery.id} delivery={delivery} onChange={pages.refresh} />}
    </PagedList>
  );
}
