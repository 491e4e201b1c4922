import { describe, expect, it } from 'vitest';
import { readDemands, readObjects } from '../test/kibana/read-panels.ts';
import { allObjects, toNdjson } from './all-objects.ts';

const objects = readObjects('fenceline');
const ofType = (type) => objects.filter((object) => object.type === type);
const panelsOf = (dashboard) => JSON.parse(dashboard.attributes.panelsJSON);
const templateOf = async (index) =>
  (await import(`../elastic-mappings/${index.replace('fenceline-', '')}.json`)).default;

/** Kibana refuses an attribute that it does not know. */
const ATTRIBUTES = {
  'index-pattern': 'title name timeFieldName allowNoIndex fieldFormatMap',
  search: 'title description columns sort kibanaSavedObjectMeta',
  map: 'title description layerListJSON mapStateJSON uiStateJSON',
  dashboard:
    'title description panelsJSON optionsJSON timeRestore timeFrom timeTo refreshInterval controlGroupInput ' +
    'kibanaSavedObjectMeta',
};

describe('the saved objects', () => {
  it('are what the committed file holds (run this test with --update to write it)', async () => {
    await expect(toNdjson(allObjects('fenceline'))).toMatchFileSnapshot('fenceline.ndjson');
  });

  it('hold five dashboards, and no attribute that Kibana lacks', () => {
    expect(ofType('dashboard').map(({ id }) => id.replace('fenceline-', ''))).toEqual([
      'fleet',
      'alerts',
      'time-on-site',
      'driving',
      'dispatch',
    ]);
    for (const { type, attributes } of objects) {
      expect(ATTRIBUTES[type].split(' ')).toEqual(expect.arrayContaining(Object.keys(attributes)));
      for (const [name, value] of Object.entries(attributes)) {
        if (name.endsWith('JSON')) expect(JSON.parse(value)).toBeTypeOf('object');
      }
    }
  });

  it('have ids and reference names of their own, and every reference resolves', () => {
    const ids = objects.map(({ type, id }) => `${type}/${id}`);
    expect(new Set(ids).size).toBe(ids.length);
    for (const { references } of objects) {
      expect(new Set(references.map(({ name }) => name)).size).toBe(references.length);
      for (const { type, id } of references) expect(ids).toContain(`${type}/${id}`);
    }
  });

  it('share nothing with those of another prefix', () => {
    expect(toNdjson(allObjects('acme'))).not.toContain('fenceline');
  });

  it('lay panels on the grid with no overlap', () => {
    for (const dashboard of ofType('dashboard')) {
      const cells = panelsOf(dashboard).flatMap(({ panelIndex, gridData: { x, y, w, h, i } }) => {
        expect([i, Number.isInteger(w), x + w <= 48]).toEqual([panelIndex, true, true]);
        return Array.from({ length: w * h }, (_, cell) => `${x + (cell % w)},${y + Math.floor(cell / w)}`);
      });
      expect(new Set(cells).size).toBe(cells.length);
    }
  });

  it('give each chart the columns that it draws and ranks by, groupings first', () => {
    const charts = ofType('dashboard')
      .flatMap(panelsOf)
      .filter(({ type }) => type === 'lens');
    for (const { references, state } of charts.map((panel) => panel.embeddableConfig.attributes)) {
      const shown = state.visualization.layers?.[0] ?? state.visualization;
      const { columns, columnOrder } = state.datasourceStates.formBased.layers[shown.layerId];
      expect(references.map(({ name }) => name)).toEqual([`indexpattern-datasource-layer-${shown.layerId}`]);
      const drawn = [
        shown.splitAccessor,
        shown.xAccessor,
        shown.accessors,
        shown.metricAccessor,
        shown.columns?.map((it) => it.columnId),
      ];
      expect(drawn.flat().filter(Boolean)).toEqual(columnOrder);
      expect(Object.keys(columns)).toEqual(columnOrder);
      const isBucketed = columnOrder.map((name) => columns[name].isBucketed);
      expect(isBucketed).toEqual(isBucketed.toSorted().reverse());
      for (const { params } of Object.values(columns)) {
        if (params.orderBy?.type === 'column')
          expect(columns[params.orderBy.columnId].isBucketed).toBe(false);
      }
    }
  });

  it('use no map source that needs a paid licence', () => {
    for (const { attributes } of ofType('map')) {
      for (const { sourceDescriptor } of JSON.parse(attributes.layerListJSON)) {
        expect(['EMS_TMS', 'ES_SEARCH', 'ES_GEO_GRID']).toContain(sourceDescriptor.type);
        expect(sourceDescriptor.requestType).not.toBe('hex');
      }
    }
  });

  it('read each index by a name that its template gives, with times and durations that it has', async () => {
    for (const { title, timeFieldName, fieldFormatMap = '{}' } of ofType('index-pattern').map(
      (it) => it.attributes,
    )) {
      const { index_patterns, template } = await templateOf(title);
      expect([...index_patterns, ...Object.keys(template.aliases)]).toContain(title);
      const { properties } = template.mappings;
      if (timeFieldName) expect(properties[timeFieldName].type).toBe('date');
      for (const field of Object.keys(JSON.parse(fieldFormatMap)))
        expect(properties[field].type).toBe('double');
    }
  });

  it('name only fields that the templates have, with types that fit', async () => {
    for (const { name, index, fields } of readDemands(objects)) {
      const { properties } = (await templateOf(index)).template.mappings;
      for (const [field, types] of fields) {
        expect(properties, name).toHaveProperty([field]);
        if (types) expect(types, `${name}: ${field}`).toContain(properties[field].type);
      }
    }
  });
});
