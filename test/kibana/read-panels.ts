import { allObjects, toNdjson } from '../../kibana/all-objects.ts';

const NUMBERS = ['byte', 'integer', 'long', 'float', 'double'];
const AGGREGATIONS = { unique_count: 'cardinality', sum: 'sum', average: 'avg', max: 'max' };

/** What one chart, map layer, list or filter asks of Elasticsearch, worked out from the importable file alone. */
export interface Demand {
  name: string;
  index: string;
  /** Absent if the dashboard's time range does not apply. */
  timeField?: string;
  /** Each field that it names, with the types that would do; none listed means any. */
  fields: [string, string[]?][];
  filters: object[];
  /** Absent if it shows documents. */
  aggs?: object;
}

export function readObjects(prefix: string) {
  const lines = toNdjson(allObjects(prefix)).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** Follows every reference as Kibana would, and throws if one leads nowhere. */
export function readDemands(objects): Demand[] {
  const follow = (holder, name, type) => {
    const reference = holder.references.find((it) => it.name === name && it.type === type);
    const found = objects.find((it) => it.type === type && it.id === reference?.id);
    if (!found) throw new Error(`${holder.id} has no ${type} under the name ${name}`);
    return found;
  };
  const view = (holder, name) => {
    const { title, timeFieldName } = follow(holder, name, 'index-pattern').attributes;
    return { index: title, timeField: timeFieldName };
  };
  const panelDemands = (dashboard, { type, panelIndex, panelRefName, embeddableConfig }) => {
    if (type === 'lens')
      return lensDemands(embeddableConfig.attributes, (it) => view(dashboard, `${panelIndex}:${it}`));
    const object = follow(dashboard, `${panelIndex}:${panelRefName}`, type);
    return (type === 'map' ? mapDemands : searchDemands)(object.attributes, (it) => view(object, it));
  };
  return objects
    .filter(({ type }) => type === 'dashboard')
    .flatMap((dashboard) => {
      const { title, panelsJSON, controlGroupInput } = dashboard.attributes;
      const controls = Object.entries(JSON.parse(controlGroupInput.panelsJSON)).map(
        ([id, { explicitInput }]) => ({
          name: `${title}: the ${explicitInput.title} filter`,
          ...view(dashboard, `controlGroup_${id}:optionsListDataView`),
          fields: [[explicitInput.fieldName, ['keyword']]],
          filters: [],
          aggs: { options: { terms: { field: explicitInput.fieldName } } },
        }),
      );
      const filtered = controls.flatMap(({ fields }) => fields);
      const panels = JSON.parse(panelsJSON).flatMap((panel) =>
        panelDemands(dashboard, panel).map(({ ignoresFilters, ...demand }) => ({
          ...demand,
          name: [title, panel.title, demand.name].filter(Boolean).join(': '),
          fields: [...demand.fields, ...(ignoresFilters ? [] : filtered)],
        })),
      );
      return [...controls, ...panels];
    });
}

function lensDemands({ state }, view) {
  const terms = readQuery(state.query.query);
  return Object.entries(state.datasourceStates.formBased.layers).map(([id, { columns, columnOrder }]) => {
    const fields = terms.map(([field]) => [field, ['keyword', 'boolean']]);
    let aggs = {};
    for (const name of columnOrder.toReversed()) {
      const column = columns[name];
      if (column.operationType === 'count') continue;
      const [types, aggregation] = readColumn(column);
      fields.push([column.sourceField, types]);
      aggs = column.isBucketed ? { [name]: { ...aggregation, aggs } } : { ...aggs, [name]: aggregation };
    }
    const filters = terms.map(([field, value]) => ({ term: { [field]: value } }));
    return { ...view(`indexpattern-datasource-layer-${id}`), fields, filters, aggs };
  });
}

function readColumn({ operationType, sourceField: field, dataType, params }) {
  switch (operationType) {
    case 'date_histogram':
      return [['date'], { date_histogram: { field, fixed_interval: '30m', min_doc_count: 1 } }];
    case 'range':
      return [NUMBERS, { histogram: { field, interval: 10, min_doc_count: 1 } }];
    case 'terms':
      return [dataType === 'number' ? NUMBERS : ['keyword'], { terms: { field, size: params.size } }];
    case 'median':
      return [NUMBERS, { percentiles: { field, percents: [50] } }];
    default:
      return [
        operationType === 'unique_count' ? ['keyword'] : NUMBERS,
        { [AGGREGATIONS[operationType]]: { field } },
      ];
  }
}

/** Only as much of Kibana's query language as the dashboards use. */
function readQuery(query: string): string[][] {
  return (query === '' ? [] : query.split(' and ')).map((clause) => {
    const match = /^(\w+) : (\w+)$/.exec(clause);
    if (!match) throw new Error(`Cannot check the query ${query}`);
    return match.slice(1);
  });
}

function mapDemands({ layerListJSON }, view) {
  const layers = JSON.parse(layerListJSON).filter(({ type }) => type !== 'EMS_VECTOR_TILE');
  return layers.map(({ label, sourceDescriptor: source }) => {
    const { index, timeField } = view(source.indexPatternRefName);
    const field = source.geoField;
    // A grid over shapes needs a paid licence.
    const isGrid = source.type === 'ES_GEO_GRID';
    return {
      name: label,
      index,
      timeField: source.applyGlobalTime ? timeField : undefined,
      ignoresFilters: !source.applyGlobalQuery,
      fields: [
        [field, isGrid ? ['geo_point'] : ['geo_point', 'geo_shape']],
        ...(source.tooltipProperties ?? []).map((it) => [it]),
      ],
      filters: [{ exists: { field } }],
      aggs: isGrid ? { cells: { geotile_grid: { field, precision: 14 } } } : undefined,
    };
  });
}

function searchDemands({ columns, sort, kibanaSavedObjectMeta }, view) {
  const { indexRefName } = JSON.parse(kibanaSavedObjectMeta.searchSourceJSON);
  const fields = [...columns.map((it) => [it]), ...sort.map(([it]) => [it, ['date']])];
  return [{ ...view(indexRefName), fields, filters: columns.map((field) => ({ exists: { field } })) }];
}
