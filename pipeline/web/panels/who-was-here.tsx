import { MapPinned, Route, SquareParking } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Pass, Passes } from '../../../schemas/map-history.ts';
import { useResource } from '../client/hooks.ts';
import { useLocalPages } from '../client/local-pages.ts';
import { bringIntoView, liveMap } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { amend, open } from '../state/navigation.ts';
import { searchedPlace } from '../state/searched-place.ts';
import { dateOf, dayRange, daysAgo, rangeFault } from '../text/days.ts';
import { coordinates, distance, moment } from '../text/figures.ts';
import { RangeFields } from './range-fields.tsx';
import { SpanRow } from './span-row.tsx';

const REFRESH_MS = 60_000;
const RADII = Object.fromEntries(
  [25, 50, 100, 250, 500, 1000, 5000].map((meters) => [meters, `Within ${distance(meters)}`]),
);

export interface WhoWasHereProps {
  /** `LATITUDE,LONGITUDE` */
  near: string;
  meters?: string;
  first?: string;
  last?: string;
}

export function WhoWasHere(props: WhoWasHereProps): JSX.Element {
  const { near, first = daysAgo(6), last = daysAgo(0) } = props;
  const meters = Object.keys(RADII).find((choice) => choice === props.meters) ?? '100';
  const [latitude, longitude] = near.split(',').map(Number);
  const isPlace = Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180;
  useEffect(() => {
    if (!isPlace) return;
    searchedPlace.value = { latitude, longitude, radiusMeters: Number(meters) };
    bringIntoView({ latitude, longitude });
    return () => {
      searchedPlace.value = undefined;
    };
  }, [near, meters, liveMap.value]);
  const change = (changed: Partial<WhoWasHereProps>): void =>
    amend({ kind: 'here', near, meters, first, last, ...changed });
  return (
    <Sheet
      title="Who was here?"
      subtitle={isPlace ? coordinates(latitude, longitude) : undefined}
      aside={
        <Select
          label="Distance"
          hidesLabel
          options={RADII}
          value={meters}
          onValue={(next) => change({ meters: next })}
        />
      }
    >
      <RangeFields days={{ first, last }} onDays={change} />
      {!isPlace && <Message error="This address names no place. Click the map to choose one." />}
      {isPlace && !rangeFault(first, last) && (
        <Search
          key={[near, meters, first, last].join()}
          near={near}
          radiusMeters={meters}
          {...dayRange(first, last)}
        />
      )}
      {isPlace && <p class="hint">Click the map to ask about another place.</p>}
    </Sheet>
  );
}

function Search(query: { near: string; radiusMeters: string; from: string; to: string }): JSX.Element {
  const [to, setTo] = useState(query.to);
  const { value, error } = useResource<Passes>('map/passes', { ...query, to }, REFRESH_MS);
  const since = value?.since;
  return (
    <>
      {to !== query.to && <Button onClick={() => setTo(query.to)}>Back to the latest</Button>}
      {since && (
        <Message warning={`There is too much to show at once. This list goes back to ${moment(since)}.`} />
      )}
      {since && <Button onClick={() => setTo(since)}>Show earlier</Button>}
      {value ? (
        <PassList key={to} passes={value.items} from={query.from} error={error} />
      ) : (
        <Waiting error={error} />
      )}
    </>
  );
}

function PassList({ passes, from, error }: { passes: Pass[]; from: string; error?: string }): JSX.Element {
  const pages = useLocalPages(passes);
  const playBack = ({ vehicleId, start }: Pass): void => {
    const at = start > from ? start : from;
    open({ kind: 'playback', vehicleId, date: dateOf(Date.parse(at)), at });
  };
  const empty = (
    <Empty icon={MapPinned} title="Nobody on these days">
      <p>A vehicle can drive through a small circle between two of its positions. Try a wider one.</p>
    </Empty>
  );
  return (
    <PagedList pages={{ ...pages, error }} label="Vehicles that were here" empty={empty}>
      {(pass) => (
        <SpanRow
          key={pass.vehicleId + pass.start}
          icon={pass.hasStopped ? SquareParking : Route}
          tone={pass.hasStopped ? 'plain' : 'good'}
          title={pass.vehicleName ?? pass.vehicleId}
          span={pass}
          state="Here"
          note={pass.end !== null && pass.hasStopped && 'stopped'}
          onOpen={() => playBack(pass)}
        />
      )}
    </PagedList>
  );
}
