import { ArchiveRestore, Crosshair, Pencil, Smartphone } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Visit } from '../../../schemas/alert.ts';
import type { LiveVehicle } from '../../../schemas/live-vehicle.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { bringIntoView, flyTo } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Message, Waiting } from '../parts/message.tsx';
import { Badge, Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { coordinates, figure, moment } from '../text/figures.ts';
import { DayButtons, ShareButton } from './day-buttons.tsx';
import { Tether } from './tether.tsx';
import { VisitRow } from './visit-row.tsx';

type Vehicle = LiveVehicle & { visits: Visit[] | null; breaches: Visit[] | null };

export function VehicleDetail({ vehicleId }: { vehicleId: string }): JSX.Element {
  const { value: vehicle, error, refresh } = useResource<Vehicle>(pathOf('vehicles', vehicleId));
  const { latitude, longitude } = vehicle ?? {};
  const place = latitude === undefined || longitude === undefined ? undefined : { latitude, longitude };
  useEffect(() => place && bringIntoView(place), [place !== undefined]);
  if (!vehicle) {
    return (
      <Sheet title={vehicleLabel(vehicleId)}>
        <Waiting error={error} />
      </Sheet>
    );
  }
  const stays = [...(vehicle.breaches ?? []), ...(vehicle.visits ?? [])];
  const attributes = Object.entries(vehicle.attributes ?? {}).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return (
    <Sheet
      title={vehicle.name ?? vehicleId}
      subtitle={[vehicle.name && vehicleId, ...vehicle.tags].filter(Boolean).join(' · ')}
      aside={
        vehicle.retired ? (
          <Badge tone="plain">Retired</Badge>
        ) : (
          Boolean(vehicle.breaches?.length) && <Badge tone="danger">In breach</Badge>
        )
      }
    >
      <Message warning={error && `This may be out of date. ${error}`} />
      <Facts
        of={{
          'Last seen': vehicle.timestamp ? moment(vehicle.timestamp) : 'It has not reported yet',
          Place: place && coordinates(place.latitude, place.longitude),
          Speed: vehicle.speed !== undefined && `${figure(vehicle.speed)} km/h`,
          Owner: vehicle.owner,
        }}
      />
      <div class="stack tight">
        {place && <DayButtons vehicleId={vehicleId} lastSeen={vehicle.timestamp} />}
        <div class="actions">
          {place && (
            <Button icon={Crosshair} onClick={() => flyTo(place)}>
              Go to it
            </Button>
          )}
          {!vehicle.retired && <ShareButton vehicleId={vehicleId} />}
        </div>
        {mayEdit.value && <SetupButtons vehicle={vehicle} onChange={refresh} />}
      </div>
      {!vehicle.visits && (
        <Message warning="Its visits and breaches are unknown until the history answers." />
      )}
      {stays.length > 0 && (
        <Section title="Now">
          <ul class="rows">
            {stays.map((visit) => (
              <VisitRow key={visit.id} visit={visit} />
            ))}
          </ul>
        </Section>
      )}
      {place && <Tether vehicle={vehicle} place={place} />}
      {attributes.length > 0 && (
        <Section title="Attributes">
          <Facts of={Object.fromEntries(attributes)} />
        </Section>
      )}
    </Sheet>
  );
}

function SetupButtons({ vehicle, onChange }: { vehicle: LiveVehicle; onChange(): void }): JSX.Element {
  const { vehicleId } = vehicle;
  const action = useAction();
  const bringBack = async (): Promise<void> => {
    await api(pathOf('vehicles', vehicleId), { method: 'PUT', body: { retired: false } });
    onChange();
  };
  return (
    <>
      <div class="actions">
        {vehicle.retired ? (
          <Button icon={ArchiveRestore} isBusy={action.isBusy} onClick={() => action.run(bringBack)}>
            Bring it back
          </Button>
        ) : (
          <Button
            icon={Smartphone}
            look={vehicle.timestamp ? undefined : 'primary'}
            onClick={() => open({ kind: 'phone', vehicleId })}
          >
            Connect a phone
          </Button>
        )}
        <Button icon={Pencil} onClick={() => open({ kind: 'edit-vehicle', vehicleId })}>
          Edit
        </Button>
      </div>
      <Message error={action.error} />
    </>
  );
}
