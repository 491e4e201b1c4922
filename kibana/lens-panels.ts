import type { Panel, PanelContent } from './dashboard.ts';
import { type ViewName, viewReference } from './data-views.ts';
import { FIRST_FIGURE, type Figure, type Grouping } from './lens-columns.ts';
import { EMPTY_QUERY } from './saved-object.ts';

const LAYER = { layerId: 'layer', layerType: 'data' } as const;

/** Which documents a panel shows. */
export interface Source {
  view: ViewName;
  /** In Kibana's query language. */
  where?: string;
}

interface Chart {
  type: 'bar' | 'bar_stacked' | 'bar_horizontal' | 'line';
  x: Grouping;
  split?: Grouping;
  y: Figure[];
}

/** One large number. */
export function metric(source: Source, shown: Figure): Panel {
  const columns = { [FIRST_FIGURE]: shown };
  return lensPanel(shown.label, source, columns, 'lnsMetric', { ...LAYER, metricAccessor: FIRST_FIGURE });
}

export function chart(title: string, source: Source, { type, x, split, y }: Chart): Panel {
  const figures = byId(y);
  const accessors = Object.keys(figures);
  // Splitting first ranks the series over the whole chart, and not within each bar.
  return lensPanel(title, source, { ...(split && { split }), x, ...figures }, 'lnsXY', {
    preferredSeriesType: type,
    legend: { isVisible: split !== undefined || y.length > 1, position: 'right' },
    valueLabels: 'hide',
    layers: [{ ...LAYER, seriesType: type, xAccessor: 'x', splitAccessor: split && 'split', accessors }],
  });
}

export function table(title: string, source: Source, rows: Grouping, figures: Figure[]): Panel {
  const columns = { rows, ...byId(figures) };
  const shown = Object.keys(columns).map((columnId) => ({ columnId }));
  return lensPanel(title, source, columns, 'lnsDatatable', { ...LAYER, columns: shown });
}

function byId(figures: Figure[]): Record<string, Figure> {
  return Object.fromEntries(figures.map((shown, place) => [`figure-${place}`, shown]));
}

/** Groupings must come before figures in `columns`. */
function lensPanel(
  title: string,
  { view, where = '' }: Source,
  columns: Record<string, Figure | Grouping>,
  visualizationType: string,
  visualization: object,
): Panel {
  const layer = { columns, columnOrder: Object.keys(columns), incompleteColumns: {} };
  const state = {
    datasourceStates: { formBased: { layers: { [LAYER.layerId]: layer } } },
    visualization,
    query: { ...EMPTY_QUERY, query: where },
    filters: [],
    internalReferences: [],
    adHocDataViews: {},
  };
  const build = (prefix: string): PanelContent => ({
    attributes: { title, type: 'lens', visualizationType, state },
    references: [viewReference(prefix, view, `indexpattern-datasource-layer-${LAYER.layerId}`)],
  });
  return { title, build };
}
