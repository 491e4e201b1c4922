import { effect } from '@preact/signals';
import type { GeoJSONSource, MapLibreMap } from 'maplibre-gl';
import type { MapStart } from '../../../schemas/map.ts';
import { bbox } from '../state/in-view.ts';
import { status } from '../state/status.ts';
import { offersStreets } from '../state/streets.ts';
import { theme } from '../state/theme.ts';
import { bboxOf, liveMap, showBounds, showEverything } from './camera.ts';
import { draftData, fenceData, fenceLayers } from './fence-layers.ts';
import { loadWhenNeeded, openMap, paint } from './open-map.ts';
import { startOverlay } from './overlay.ts';
import { PALETTES } from './palette.ts';
import { listenToPointer } from './pointer.ts';
import { followStreetChoice } from './street-layers.ts';

/** Rejects if the browser has no WebGL. */
export async function createMap(container: HTMLElement, start: MapStart): Promise<void> {
  const { map, base } = await openMap(container, start);
  addFenceLayers(map);
  if (offersStreets(start)) followStreetChoice(map, 'fences-area');

  liveMap.value = map;
  const reportView = (): void => {
    bbox.value = bboxOf(map);
  };
  map.on('moveend', reportView);
  // The town fills the screen, where a fleet gets room around it.
  if (base?.bounds) map.fitBounds(base.bounds, { duration: 0 }).setZoom(map.getZoom() + 0.12);
  else if (start.bounds) showBounds(start.bounds, 0);
  else showFirstPosition(map);
  if (base) loadWhenNeeded(map, base);
  reportView();
  startOverlay(map, base);
  listenToPointer(map);
}

/** A map that opened empty goes to its first vehicle, unless the user has taken it somewhere. */
function showFirstPosition(map: MapLibreMap): void {
  const stopWaiting = effect(() => {
    if (status.value?.positions)
      queueMicrotask(() => {
        stopWaiting();
        showEverything();
      });
  });
  map.once('dragstart', stopWaiting);
  map.once('zoomstart', stopWaiting);
}

function addFenceLayers(map: MapLibreMap): void {
  for (const [id, data] of Object.entries({ fences: fenceData, draft: draftData })) {
    // With the usual tolerance, small circles show corners.
    map.addSource(id, { type: 'geojson', data: data.peek(), tolerance: 0.05 });
    effect(() => void map.getSource<GeoJSONSource>(id)?.setData(data.value));
  }
  effect(() => {
    const palette = PALETTES[theme.value];
    const layers = [fenceLayers('fences', palette), fenceLayers('draft', palette)];
    for (const layer of layers.flat()) paint(map, layer);
  });
}
