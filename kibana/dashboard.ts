import { type ViewName, viewReference } from './data-views.ts';
import { EMPTY_QUERY, type Reference, type SavedObject, savedObject } from './saved-object.ts';

const GRID_COLUMNS = 48;
const REFRESH_MS = 30_000;

export interface Dashboard {
  id: string;
  title: string;
  description: string;
  /** KQL that every panel's documents must match. */
  where?: string;
  /**
   * Drop-down filters: `fields` maps each field to its label. A filter empties any panel whose index lacks its
   * field.
   */
  controls: { view: ViewName; fields: Record<string, string> };
  /** A row's panels share its width equally. */
  rows: { height: number; panels: Panel[] }[];
}

export interface Panel {
  title: string;
  /** `id` is for the panel's own saved object, if it needs one. */
  build(prefix: string, id: string): PanelContent;
}

/** A Lens chart lives inside the dashboard. A map or a search is an object of its own. */
export type PanelContent = { attributes: object; references: Reference[] } | SavedObject;

/** Returns the saved objects that the panels show, followed by the dashboard itself. */
export function dashboardObjects(prefix: string, dashboard: Dashboard): SavedObject[] {
  const id = `${prefix}-${dashboard.id}`;
  const objects: SavedObject[] = [];
  const references: Reference[] = [];
  const panels = layOut(dashboard.rows).map(({ panel, ...gridData }) => {
    const panelIndex = gridData.i;
    const common = { panelIndex, gridData, title: panel.title };
    const content = panel.build(prefix, `${id}-${panelIndex}`);
    if ('id' in content) {
      const panelRefName = `panel_${panelIndex}`;
      objects.push(content);
      references.push({ type: content.type, id: content.id, name: `${panelIndex}:${panelRefName}` });
      return { type: content.type, ...common, embeddableConfig: { enhancements: {} }, panelRefName };
    }
    references.push(...content.references.map((it) => ({ ...it, name: `${panelIndex}:${it.name}` })));
    const attributes = { ...content.attributes, references: content.references };
    return { type: 'lens', ...common, embeddableConfig: { attributes, enhancements: {} } };
  });
  for (const field of Object.keys(dashboard.controls.fields)) {
    references.push(
      viewReference(prefix, dashboard.controls.view, `controlGroup_${field}:optionsListDataView`),
    );
  }
  const attributes = {
    title: shownTitle(prefix, dashboard.title),
    description: dashboard.description,
    panelsJSON: JSON.stringify(panels),
    optionsJSON: JSON.stringify({
      useMargins: true,
      syncColors: true,
      syncCursor: true,
      hidePanelTitles: false,
    }),
    timeRestore: true,
    timeFrom: 'now-24h',
    timeTo: 'now',
    refreshInterval: { pause: false, value: REFRESH_MS },
    controlGroupInput: controlGroup(dashboard.controls.fields),
    kibanaSavedObjectMeta: {
      searchSourceJSON: JSON.stringify({
        query: { ...EMPTY_QUERY, query: dashboard.where ?? '' },
        filter: [],
      }),
    },
  };
  return [...objects, savedObject('dashboard', id, attributes, references)];
}

/** Puts the prefix in a title, because several deployments may share one Kibana, whose lists show only titles. */
export function shownTitle(prefix: string, title: string): string {
  return `[${prefix}] ${title}`;
}

function layOut(
  rows: Dashboard['rows'],
): { panel: Panel; x: number; y: number; w: number; h: number; i: string }[] {
  let bottom = 0;
  return rows.flatMap(({ height: h, panels }) => {
    const y = bottom;
    const w = GRID_COLUMNS / panels.length;
    bottom += h;
    return panels.map((panel, place) => {
      const i = panel.title
        .toLowerCase()
        .match(/[a-z]+/g)
        ?.join('-') as string;
      return { panel, x: place * w, y, w, h, i };
    });
  });
}

function controlGroup(fields: Record<string, string>): object {
  const controls = Object.entries(fields).map(([fieldName, title], order) => {
    const explicitInput = { id: fieldName, fieldName, title, enhancements: {} };
    return [fieldName, { type: 'optionsListControl', order, width: 'medium', grow: true, explicitInput }];
  });
  const ignored = {
    ignoreFilters: false,
    ignoreQuery: false,
    ignoreTimerange: false,
    ignoreValidations: false,
  };
  return {
    chainingSystem: 'HIERARCHICAL',
    controlStyle: 'oneLine',
    ignoreParentSettingsJSON: JSON.stringify(ignored),
    panelsJSON: JSON.stringify(Object.fromEntries(controls)),
  };
}
