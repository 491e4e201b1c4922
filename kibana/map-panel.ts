import { type Panel, shownTitle } from './dashboard.ts';
import { type ViewName, viewReference } from './data-views.ts';
import { EMPTY_QUERY, type SavedObject, savedObject } from './saved-object.ts';

export const COLORS = { blue: '#2563eb', red: '#dc2626', grey: '#64748b' } as const;

interface Layer {
  label: string;
  view: ViewName;
  type: 'GEOJSON_VECTOR' | 'HEATMAP';
  alpha: number;
  source: object;
  style: object;
  /** A backdrop ignores the dashboard's filters and time range, and the map does not zoom to fit it. */
  isBackdrop?: boolean;
}

const VISIBLE = { minZoom: 0, maxZoom: 24, visible: true };

const BASE_MAP = {
  id: 'base',
  type: 'EMS_VECTOR_TILE',
  label: null,
  alpha: 1,
  ...VISIBLE,
  sourceDescriptor: { type: 'EMS_TMS', isAutoSelect: true },
  style: { type: 'TILE' },
};

const MAP_STATE = {
  zoom: 2,
  center: { lon: 0, lat: 20 },
  timeFilters: { from: 'now-24h', to: 'now' },
  refreshConfig: { isPaused: true, interval: 0 },
  query: EMPTY_QUERY,
  filters: [],
  settings: { initialLocation: 'AUTO_FIT_TO_BOUNDS', autoFitToDataBounds: false },
};

export const FENCES: Layer = {
  ...documents('Fences', 'fences', 'outline', COLORS.grey, ['fence_name', 'fence_id', 'rule', 'owner']),
  alpha: 0.25,
  isBackdrop: true,
};

/** Layers are drawn in order, over the base map. */
export function map(title: string, layers: Layer[]): Panel {
  const referenceName = (place: number): string => `layer_${place + 1}_source_index_pattern`;
  const layerList = layers.map(({ label, type, alpha, source, style, isBackdrop }, place) => ({
    id: `layer-${place + 1}`,
    type,
    label,
    alpha,
    ...VISIBLE,
    includeInFitToBounds: !isBackdrop,
    sourceDescriptor: {
      id: `source-${place + 1}`,
      ...source,
      applyGlobalQuery: !isBackdrop,
      applyGlobalTime: !isBackdrop,
      applyForceRefresh: true,
      indexPatternRefName: referenceName(place),
    },
    style,
  }));
  const build = (prefix: string, id: string): SavedObject => {
    const attributes = {
      title: shownTitle(prefix, title),
      description: '',
      layerListJSON: JSON.stringify([BASE_MAP, ...layerList]),
      mapStateJSON: JSON.stringify(MAP_STATE),
      uiStateJSON: JSON.stringify({ isLayerTOCOpen: false, openTOCDetails: [] }),
    };
    const references = layers.map(({ view }, place) => viewReference(prefix, view, referenceName(place)));
    return savedObject('map', id, attributes, references);
  };
  return { title, build };
}

/** A mark for each document in view, up to Elasticsearch's 10,000. */
export function documents(
  label: string,
  view: ViewName,
  geoField: string,
  color: string,
  tooltipProperties: string[],
): Layer {
  const fixed = (options: object): object => ({ type: 'STATIC', options });
  const properties = {
    fillColor: fixed({ color }),
    lineColor: fixed({ color }),
    lineWidth: fixed({ size: 1 }),
    iconSize: fixed({ size: 4 }),
  };
  const source = {
    type: 'ES_SEARCH',
    geoField,
    scalingType: 'LIMIT',
    filterByMapBounds: true,
    tooltipProperties,
  };
  return { label, view, type: 'GEOJSON_VECTOR', alpha: 0.85, source, style: { type: 'VECTOR', properties } };
}

export function heat(label: string, view: ViewName, geoField: string): Layer {
  const metrics = [{ type: 'count' }];
  const source = { type: 'ES_GEO_GRID', geoField, requestType: 'heatmap', resolution: 'MOST_FINE', metrics };
  return {
    label,
    view,
    type: 'HEATMAP',
    alpha: 0.75,
    source,
    style: { type: 'HEATMAP', colorRampName: 'theclassic' },
  };
}
