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
import type { MapLook } from '../../../schemas/link.ts';
import { announce } from '../state/notice.ts';
import { theme } from '../state/theme.ts';
import { type BaseMap, loadTown, world } from './base-map.ts';
import { PALETTES } from './palette.ts';

const STYLE_TIMEOUT_MS = 8000;

export interface OpenMap {
  map: MapLibreMap;
  /** Undefined while the base map is the style that the operator set. */
  base: BaseMap | undefined;
  /** Ends the base map's following of the theme. */
  stopPainting(): void;
}

/** A flat map with north up, and nothing on it but its base. Rejects if the browser has no WebGL. */
export async function openMap(container: HTMLElement, look: MapLook): Promise<OpenMap> {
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

  const hasStyle = look.styleUrl !== undefined && (await tryStyle(map, look.styleUrl));
  const base = hasStyle ? undefined : await (look.isDemo ? loadTown() : world());
  if (base) {
    map.setStyle({ version: 8, sources: {}, layers: [] }, { diff: false });
    await map.once('style.load');
  }
  map.addControl(new AttributionControl({ compact: false, customAttribution: base?.credit }), 'bottom-right');
  if (base) map.addSource('base', { type: 'geojson', data: { type: 'FeatureCollection', features: [] } });
  const stopPainting = effect(() => {
    for (const layer of base?.layers(PALETTES[theme.value]) ?? []) paint(map, layer);
  });
  return { map, base, stopPainting };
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

export function loadWhenNeeded(map: MapLibreMap, base: BaseMap): void {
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

export function paint(map: MapLibreMap, layer: LayerSpecification): void {
  if (!map.getLayer(layer.id)) map.addLayer(layer);
  for (const [name, value] of Object.entries(layer.paint ?? {})) {
    map.setPaintProperty(layer.id, name as 'line-color', value as string);
  }
}
