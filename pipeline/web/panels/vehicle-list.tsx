import { Navigation, Plus, Search, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { showEverything } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Empty } from '../parts/message.tsx';
import { Badge, Row } from '../parts/rows.tsx';
import { MAX_ROWS, matching, SearchBox } from '../parts/search-box.tsx';
import type { Vehicle } from '../state/fleet.ts';
import { fleet } from '../state/in-view.ts';
import { mayOpen, open } from '../state/navigation.ts';
import { status } from '../state/status.ts';
import { duration, figure } from '../text/figures.ts';
import { NoVehicles } from './no-vehicles.tsx';

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function VehicleList(): JSX.Element {
  const [search, setSearch] = useState('');
  const { vehicles, isPartial } = fleet.value;
  const found = matching([...vehicles.values()], search, ({ id, label }) => [id, label]);
  const id = search.trim();
  const isElsewhere = id !== '' && !vehicles.has(id);
  return (
    <>
      {mayOpen('add-vehicle') && (
        <div class="toolbar actions">
          <Button icon={Plus} onClick={() => open({ kind: 'add-vehicle' })}>
            Add a vehicle
          </Button>
        </div>
      )}
      <SearchBox
        noun="vehicle"
        value={search}
        onValue={setSearch}
        count={found.length}
        isPartial={isPartial}
      />
      <div class="scroller">
        <ul class="rows" aria-label="Vehicles">
          {firstRows(found).map((vehicle) => (
            <VehicleRow key={vehicle.id} vehicle={{ ...vehicle }} />
          ))}
          {isElsewhere && (
            <Row
              icon={Search}
              title={id}
              subtitle="Look for this id outside the view"
              onOpen={() => open({ kind: 'vehicle', vehicleId: id })}
            />
          )}
        </ul>
        {vehicles.size === 0 && !id && (status.value?.vehicles === 0 ? <NoVehicles /> : <NoneInView />)}
      </div>
    </>
  );
}

/** Breaches first, then by name. Sorting only those that can still make the list keeps a large fleet cheap. */
function firstRows(vehicles: readonly Vehicle[]): Vehicle[] {
  const compare = (a: Vehicle, b: Vehicle): number =>
    Number(b.state === 'breaching') - Number(a.state === 'breaching') || byName(a.label, b.label);
  let best: Vehicle[] = [];
  let last: Vehicle | undefined;
  for (const vehicle of vehicles) {
    if ((last && compare(vehicle, last) > 0) || best.push(vehicle) < 4 * MAX_ROWS) continue;
    best = best.sort(compare).slice(0, MAX_ROWS);
    last = best.at(-1);
  }
  return best.sort(compare).slice(0, MAX_ROWS);
}

function VehicleRow({
  vehicle: { id, label, state, speedKmh, ageSeconds },
}: {
  vehicle: Vehicle;
}): JSX.Element {
  const isBreaching = state === 'breaching';
  const seen = ageSeconds < 10 ? 'Just now' : `${duration(ageSeconds)} ago`;
  return (
    <Row
      icon={isBreaching ? TriangleAlert : Navigation}
      tone={isBreaching ? 'danger' : 'plain'}
      title={label}
      subtitle={speedKmh === null ? seen : `${seen} · ${figure(speedKmh)} km/h`}
      aside={isBreaching && <Badge tone="danger">In breach</Badge>}
      onOpen={() => open({ kind: 'vehicle', vehicleId: id })}
    />
  );
}

function NoneInView(): JSX.Element {
  return (
    <Empty icon={Navigation} title="No vehicles in view">
      <p>This list follows the map. A vehicle appears with its first position.</p>
      <Button onClick={showEverything}>Show all</Button>
    </Empty>
  );
}
