import { MapIcon, Minus, Plus, Scan, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { MapStart } from '../../../schemas/map.ts';
import { liveMap, showEverything } from '../map/camera.ts';
import { createMap } from '../map/create-map.ts';
import { watchView } from '../state/in-view.ts';
import { notice } from '../state/notice.ts';
import { offersStreets } from '../state/streets.ts';
import { IconButton } from './buttons.tsx';
import { Empty } from './message.tsx';
import { StatusStrip } from './status-strip.tsx';
import { StreetSwitch } from './street-switch.tsx';

/** The map, and what floats on it. */
export function Stage({ start }: { start: MapStart }): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const [hasFailed, setHasFailed] = useState(false);
  useEffect(() => {
    createMap(container.current as HTMLElement, start)
      .catch((error) => {
        console.error(error);
        setHasFailed(true);
      })
      .finally(watchView);
  }, []);
  const map = liveMap.value;
  return (
    <main class="stage">
      <div ref={container} />
      {hasFailed && (
        <Empty icon={MapIcon} title="The map cannot be drawn">
          <p>
            It needs WebGL 2: turn on hardware acceleration, or try another browser. The panels still work.
          </p>
        </Empty>
      )}
      <StatusStrip />
      {map && (
        <div class="map-tools floating">
          <IconButton icon={Plus} label="Zoom in" onClick={() => map.zoomIn()} />
          <IconButton icon={Minus} label="Zoom out" onClick={() => map.zoomOut()} />
          <IconButton icon={Scan} label="Show everything" onClick={showEverything} />
        </div>
      )}
      {map && <Legend />}
      {map && offersStreets(start) && <StreetSwitch />}
      <Notice />
    </main>
  );
}

function Legend(): JSX.Element {
  return (
    <ul class="legend floating" aria-label="Legend">
      {['Vehicle', 'In breach', 'Order', 'Watch', 'Keep in', 'Keep out'].map((name) => (
        <li key={name} data-mark={name}>
          {name}
        </li>
      ))}
    </ul>
  );
}

function Notice(): JSX.Element {
  const shown = notice.value;
  const close = (): void => {
    notice.value = undefined;
  };
  return (
    <div class="notice" role="status">
      {shown && (
        <div class="floating">
          <div>
            <strong>{shown.text}</strong>
            {shown.warnings.map((warning) => (
              <p key={warning}>{warning}</p>
            ))}
          </div>
          <IconButton icon={X} label="Close" onClick={close} />
        </div>
      )}
    </div>
  );
}
