import { effect } from '@preact/signals';
import type { LayerSpecification, MapLibreMap, StyleSpecification } from 'maplibre-gl';
import { STREETS_ORIGIN } from '../../../schemas/streets.ts';
import { streets, wantsStreets } from '../state/streets.ts';
import { type Theme, theme } from '../state/theme.ts';

const STYLE_NAMES: Record<Theme, string> = { light: 'positron', dark: 'dark' };
const STYLE_TIMEOUT_MS = 15_000;
/** Keeps the style's ids apart from the page's own. */
const PREFIX = 'streets/';

/**
 * Lays OpenFreeMap's streets under the layer `belowId` for as long as the user wants them. Its layers are added to
 * the map's style, since replacing that would also take away the fences and a shape that is being drawn.
 * The returned function ends that.
 */
export function followStreetChoice(map: MapLibreMap, belowId?: string): () => void {
  map.on('error', ({ error }) => {
    const isOfStreets = (error as { url?: string }).url?.startsWith(STREETS_ORIGIN);
    // MapLibre logs its errors only while nobody listens to them.
    if (!isOfStreets) console.error(error);
    else if (streets.peek() === 'shown') streets.value = 'patchy';
  });
  return effect(() => {
    streets.value = wantsStreets.value ? 'loading' : 'off';
    if (!wantsStreets.value) return;
    const wanted = new AbortController();
    fetchStyle(theme.value, wanted.signal)
      .then((style) => {
        wanted.signal.throwIfAborted();
        addStreets(map, style, belowId);
        streets.value = 'shown';
      })
      .catch(() => {
        if (!wanted.signal.aborted) streets.value = 'failed';
      });
    return () => {
      wanted.abort();
      removeStreets(map);
    };
  });
}

async function fetchStyle(look: Theme, wanted: AbortSignal): Promise<StyleSpecification> {
  const signal = AbortSignal.any([wanted, AbortSignal.timeout(STYLE_TIMEOUT_MS)]);
  const response = await fetch(`${STREETS_ORIGIN}/styles/${STYLE_NAMES[look]}`, { signal });
  if (!response.ok) throw new Error(`The style's status is ${response.status}`);
  return response.json();
}

function addStreets(map: MapLibreMap, style: StyleSpecification, belowId: string | undefined): void {
  if (style.glyphs) map.setGlyphs(style.glyphs);
  if (typeof style.sprite === 'string') map.setSprite(style.sprite);
  for (const [id, source] of Object.entries(style.sources)) map.addSource(PREFIX + id, source);
  for (const layer of style.layers) {
    const source = 'source' in layer && { source: PREFIX + layer.source };
    map.addLayer({ ...layer, id: PREFIX + layer.id, ...source } as LayerSpecification, belowId);
  }
}

function removeStreets(map: MapLibreMap): void {
  const { layers, sources } = map.getStyle();
  for (const { id } of layers) if (id.startsWith(PREFIX)) map.removeLayer(id);
  for (const id of Object.keys(sources)) if (id.startsWith(PREFIX)) map.removeSource(id);
}
