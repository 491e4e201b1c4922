import { Archive, Navigation, Plus, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { VehicleRow } from '../../../schemas/map.ts';
import { usePages } from '../client/paging.ts';
import { Button } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import { Badge, Row } from '../parts/rows.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { isFleetPartial } from '../state/in-view.ts';
import { mayOpen, open } from '../state/navigation.ts';
import { ownerToShow } from '../state/session.ts';
import { duration, figure } from '../text/figures.ts';
import { NoVehicles } from './no-vehicles.tsx';

const STATES: Record<string, string> = {
  '': 'All in use',
  breaching: 'In breach',
  unreported: 'Yet to report',
  retired: 'Retired',
};

export function VehicleList(): JSX.Element {
  const [q, setQ] = useState('');
  const [state, setState] = useState('');
  const pages = usePages<VehicleRow>('map/vehicle-list', { q, state });
  return (
    <>
      <div class="toolbar stack tight">
        <SearchBox label="Find a vehicle" onSearch={setQ} />
        <div class="actions">
          <Select label="Filter" hidesLabel options={STATES} value={state} onValue={setState} />
          {mayOpen('add-vehicle') && (
            <Button icon={Plus} onClick={() => open({ kind: 'add-vehicle' })}>
              Add a vehicle
            </Button>
          )}
        </div>
        {isFleetPartial.value && <p class="hint">The map has too many in view to draw them all. Zoom in.</p>}
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Vehicles"
          empty={q || state ? <NoneFound noun="vehicle" /> : <NoVehicles />}
        >
          {(vehicle) => <ListedVehicle key={vehicle.vehicleId} vehicle={vehicle} />}
        </PagedList>
      </div>
    </>
  );
}

function ListedVehicle({ vehicle }: { vehicle: VehicleRow }): JSX.Element {
  const { vehicleId, name, owner, retired, isBreaching } = vehicle;
  return (
    <Row
      icon={isBreaching ? TriangleAlert : retired ? Archive : Navigation}
      tone={isBreaching ? 'danger' : 'plain'}
      title={name ?? vehicleId}
      subtitle={lastSeen(vehicle)}
      aside={isBreaching ? <Badge tone="danger">In breach</Badge> : ownerToShow(owner)}
      onOpen={() => open({ kind: 'vehicle', vehicleId })}
    />
  );
}

function lastSeen({ ageSeconds, speed }: VehicleRow): string {
  if (ageSeconds === undefined) return 'Yet to report';
  const seen = ageSeconds < 10 ? 'Just now' : `${duration(ageSeconds)} ago`;
  return speed === undefined ? seen : `${seen} · ${figure(speed)} km/h`;
}
