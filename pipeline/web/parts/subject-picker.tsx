import { Navigation, Pentagon, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { FenceRow, VehicleRow } from '../../../schemas/map.ts';
import type { Page } from '../../../schemas/query.ts';
import { useResource } from '../client/hooks.ts';
import { ownerToShow } from '../state/session.ts';
import { IconButton } from './buttons.tsx';
import { Waiting } from './message.tsx';
import { Row } from './rows.tsx';
import { SearchBox } from './search-box.tsx';

const MAX_SUGGESTIONS = 4;
const REFRESH_MS = 30_000;

/** The vehicle or the fence that a list is narrowed to. */
export interface Subject {
  name: string;
  query: { vehicleId: string } | { fenceId: string; owner?: string };
}

interface PickerProps {
  value: Subject | undefined;
  onValue(value: Subject | undefined): void;
}

/** The history is indexed by id, so a search by name goes through the vehicle or fence that has the name. */
export function SubjectPicker({ value, onValue }: PickerProps): JSX.Element {
  const [q, setQ] = useState('');
  const box = useRef<HTMLDivElement>(null);
  const hasPicked = useRef(false);
  const pick = (subject?: Subject): void => {
    hasPicked.current = true;
    setQ('');
    onValue(subject);
  };
  // What was pressed is gone, so the focus goes to what took its place.
  useLayoutEffect(() => {
    if (hasPicked.current) box.current?.querySelector<HTMLElement>('button, input')?.focus();
  }, [value]);
  return (
    <div ref={box}>
      {value ? (
        <div class="chip">
          <span>Only {value.name}</span>
          <IconButton icon={X} label="Show every vehicle and fence" onClick={() => pick()} />
        </div>
      ) : (
        <SearchBox label="Find by vehicle or fence" onSearch={setQ} />
      )}
      {q && !value && <Suggestions q={q} onPick={pick} />}
    </div>
  );
}

function Suggestions({ q, onPick }: { q: string; onPick(subject: Subject): void }): JSX.Element {
  const query = { q, limit: MAX_SUGGESTIONS };
  const inUse = useResource<Page<VehicleRow>>('map/vehicle-list', query, REFRESH_MS);
  const retired = useResource<Page<VehicleRow>>(
    'map/vehicle-list',
    { ...query, state: 'retired' },
    REFRESH_MS,
  );
  const fences = useResource<Page<FenceRow>>('map/fence-list', query, REFRESH_MS);
  if (!inUse.value || !retired.value || !fences.value)
    return <Waiting error={inUse.error ?? retired.error ?? fences.error} />;
  const vehicles = [...inUse.value.items, ...retired.value.items];
  return (
    <ul class="rows suggestions" aria-label="Suggestions">
      {vehicles.map(({ vehicleId, name = vehicleId, owner }) => (
        <Row
          key={vehicleId}
          icon={Navigation}
          title={name}
          aside={ownerToShow(owner)}
          onOpen={() => onPick({ name, query: { vehicleId } })}
        />
      ))}
      {fences.value.items.map(({ id, name, owner }) => (
        <Row
          key={JSON.stringify([owner, id])}
          icon={Pentagon}
          title={name}
          aside={ownerToShow(owner)}
          onOpen={() => onPick({ name, query: { fenceId: id, owner } })}
        />
      ))}
      {vehicles.length + fences.value.items.length === 0 && (
        <li class="hint">No vehicle or fence has such a name.</li>
      )}
      {(inUse.value.next ?? retired.value.next ?? fences.value.next) && (
        <li class="hint">Type more to find the others.</li>
      )}
    </ul>
  );
}
