import { Clock, Link2Off, LocateFixed } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { LinkView, MapLook } from '../../../schemas/link.ts';
import { IconButton } from '../parts/buttons.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { StreetSwitch } from '../parts/street-switch.tsx';
import { offersStreets } from '../state/streets.ts';
import { coordinates, duration, moment } from '../text/figures.ts';
import type { FollowMap } from './follow-map.ts';
import { link } from './link-state.ts';

/** A position that is older than this is not called live. */
const LIVE_SECONDS = 120;
const CUT_OFF = 'There is no connection. This page keeps trying.';

type Position = NonNullable<LinkView['position']>;

/** What the holder of a link sees. */
export function FollowPage(): JSX.Element {
  const { view, look, hasEnded, isCutOff } = link.value;
  if (view?.position && look) {
    return (
      <main class="follow">
        <MapView position={view.position} look={look} />
        <Caption position={view.position} expiresAt={view.expiresAt} isCutOff={isCutOff} />
      </main>
    );
  }
  return (
    <main class="follow-notice" aria-live="polite">
      {hasEnded && (
        <Empty icon={Link2Off} title="This link has ended">
          <p>
            If you still need it, check that you have the whole link, or ask whoever sent it for a new one.
          </p>
        </Empty>
      )}
      {view && (
        <Empty icon={Clock} title="Nothing to show yet">
          <p>The vehicle appears here once it is on its way. You can leave this page open.</p>
        </Empty>
      )}
      {!hasEnded && !view && !isCutOff && <Waiting />}
      <Message warning={isCutOff ? CUT_OFF : undefined} />
    </main>
  );
}

function MapView({ position, look }: { position: Position; look: MapLook }): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<FollowMap | 'failed'>();
  useEffect(() => {
    // The map is most of the download, so the place and time do not wait for it.
    const opening = import('./follow-map.ts').then(({ openFollowMap }) =>
      openFollowMap(container.current as HTMLElement, look),
    );
    opening.then(setMap, () => setMap('failed'));
    return () =>
      void opening.then(
        (opened) => opened.close(),
        () => {},
      );
  }, []);
  const shown = map === 'failed' ? undefined : map;
  useEffect(() => shown?.moveTo(position), [shown, position.latitude, position.longitude]);
  return (
    <div class="stage">
      <div ref={container} />
      {map === 'failed' && (
        <p class="hint centred">The map cannot be drawn here. The link below shows the place.</p>
      )}
      {shown && offersStreets(look) && <StreetSwitch />}
      {shown && (
        <div class="map-tools floating">
          <IconButton icon={LocateFixed} label="Go to the vehicle" onClick={shown.follow} />
        </div>
      )}
    </div>
  );
}

function Caption(props: { position: Position; expiresAt: string; isCutOff?: boolean }): JSX.Element {
  const { latitude, longitude, timestamp } = props.position;
  const ageSeconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const isLive = ageSeconds < LIVE_SECONDS && !props.isCutOff;
  return (
    <footer>
      <h1 class={`pulse ${isLive ? 'good' : 'warning'}`}>
        {isLive ? 'Live location' : `Last seen ${duration(ageSeconds)} ago`}
      </h1>
      <p>
        At {moment(timestamp)} ·{' '}
        <a
          href={`https://www.openstreetmap.org/?mlat=${latitude}&mlon=${longitude}&zoom=16`}
          target="_blank"
          rel="noreferrer"
          title="Opens OpenStreetMap"
        >
          {coordinates(latitude, longitude)}
        </a>
      </p>
      <small>This link works until {moment(props.expiresAt)} at the latest.</small>
      <Message warning={props.isCutOff ? CUT_OFF : undefined} />
    </footer>
  );
}
