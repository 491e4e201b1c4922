import { effect } from '@preact/signals';
import {
  AttributionControl,
  type GeoJSONSource,
  type LayerSpecification,
  MapLibreMap,
  ScaleControl,
  setWorkerUrl,
} from 'maplibre-gl';
import workerUrl from 'maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url';
import type { MapStart } from '../../../schemas/map.ts';
import { bbox } from '../state/in-view.ts';
import { announce } from '../state/notice.ts';
import { status } from '../state/status.ts';
import { theme } from '../state/theme.ts';
import { type BaseMap, loadTown, world } from './base-map.ts';
import { bboxOf, liveMap, showBounds, showEverything } from './camera.ts';
import { draftData, fenceData, fenceLayers } from './fence-layers.ts';
import { startOverlay } from './overlay.ts';
import { PALETTES } from './palette.ts';
import { listenToPointer } from './pointer.ts';
import { followStreetChoice } from './street-layers.ts';

const STYLE_TIMEOUT_MS = 8000;

/** Rejects if the browser has no WebGL. */
export async function createMap(container: HTMLElement, start: MapStart): Promise<void> {
  setWorkerUrl(workerUrl);
  const map = new MapLibreMap({
    container,
    center: [10, 25],
    zoom: 1,
    maxZoom: 20,
    maxPitch: 0,
    dragRotate: false,
    touchPitch: false,
    attributionControl: false,
    locale: { 'Map.Title': 'Map. The arrow keys move it, and plus and minus zoom.' },
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new ScaleControl(), 'bottom-left');

  const hasStyle = start.styleUrl !== undefined && (await tryStyle(map, start.styleUrl));
  const base = hasStyle ? undefined : await (start.isDemo ? loadTown() : world());
  if (base) {
    map.setStyle({ version: 8, sources: {}, layers: [] }, { diff: false });
    await map.once('style.load');
  }
  map.addControl(new AttributionControl({ compact: false, customAttribution: base?.credit }), 'bottom-right');
  addLayers(map, base);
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

/** The operator's own style comes first, and the demo's made-up town would not match real streets. */
export function offersStreets({ styleUrl, isDemo }: MapStart): boolean {
  return styleUrl === undefined && !isDemo;
}

async function tryStyle(map: MapLibreMap, url: string): Promise<boolean> {
  const loading = Promise.race([
    map.once('style.load').then(() => true),
    map.once('error').then(() => false),
    new Promise<boolean>((resolve) => setTimeout(resolve, STYLE_TIMEOUT_MS, false)),
  ]);
  map.setStyle(url);
  const isLoaded = await loading;
  // Vehicles are drawn for a flat map with north up, whatever the style asks for.
  if (isLoaded) map.jumpTo({ bearing: 0, roll: 0 }).setProjection({ type: 'mercator' });
  else
    announce('The street map did not load.', [
      'Check FENCELINE_MAP_STYLE_URL, and that this browser can reach it.',
    ]);
  return isLoaded;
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

function loadWhenNeeded(map: MapLibreMap, base: BaseMap): void {
  const check = async (): Promise<void> => {
    if (map.getZoom() > base.maxZoom) return;
    map.off('zoom', check);
    // Offline, the map goes on without it.
    const data = await base.load().catch(() => undefined);
    if (data) await map.getSource<GeoJSONSource>('base')?.setData(data);
  };
  map.on('zoom', check);
  void check();
}

function addLayers(map: MapLibreMap, base: BaseMap | undefined): void {
  if (base) map.addSource('base', { type: 'geojson', data: { type: 'FeatureCollection', features: [] } });
  for (const [id, data] of Object.entries({ fences: fenceData, draft: draftData })) {
    // With the usual tolerance, small circles show corners.
    map.addSource(id, { type: 'geojson', data: data.peek(), tolerance: 0.05 });
    effect(() => void map.getSource<GeoJSONSource>(id)?.setData(data.value));
  }
  effect(() => {
    const palette = PALETTES[theme.value];
    const layers = [
      base?.layers(palette) ?? [],
      fenceLayers('fences', palette),
      fenceLayers('draft', palette),
    ];
    for (const layer of layers.flat()) paint(map, layer);
  });
}

function paint(map: MapLibreMap, layer: LayerSpecification): void {
  if (!map.getLayer(layer.id)) map.addLayer(layer);
  for (const [name, value] of Object.entries(layer.paint ?? {})) {
    map.setPaintProperty(layer.id, name as 'line-color', value as string);
  }
}
