import { type Reference, type SavedObject, savedObject } from './saved-object.ts';

interface DataView {
  /** The field that a dashboard's time range applies to. */
  time?: string;
  /** Fields that hold seconds, to be shown as durations. */
  seconds?: string[];
}

const DATA_VIEWS = {
  positions: { time: 'timestamp' },
  alerts: { time: 'timestamp' },
  visits: { time: 'start', seconds: ['duration_seconds'] },
  trips: { time: 'start', seconds: ['duration_seconds'] },
  stops: { time: 'start', seconds: ['duration_seconds', 'idle_seconds'] },
  rejected: { time: 'received_at' },
  vehicles: { time: 'timestamp' },
  fences: {},
  orders: { time: 'created_at', seconds: ['wait_seconds'] },
} satisfies Record<string, DataView>;

export type ViewName = keyof typeof DATA_VIEWS;

const DURATION_FORMAT = {
  id: 'duration',
  params: {
    inputFormat: 'seconds',
    outputFormat: 'humanizePrecise',
    outputPrecision: 1,
    useShortSuffix: true,
  },
};

/** One data view for each index. Dated indices are named by their alias: a wildcard could match another prefix. */
export function dataViews(prefix: string): SavedObject[] {
  return Object.entries<DataView>(DATA_VIEWS).map(([view, { time, seconds }]) => {
    const title = `${prefix}-${view}`;
    const formats = seconds && Object.fromEntries(seconds.map((field) => [field, DURATION_FORMAT]));
    const fieldFormatMap = formats && JSON.stringify(formats);
    const attributes = { title, name: title, timeFieldName: time, allowNoIndex: true, fieldFormatMap };
    return savedObject('index-pattern', title, attributes, []);
  });
}

export function viewReference(prefix: string, view: ViewName, name: string): Reference {
  return { type: 'index-pattern', id: `${prefix}-${view}`, name };
}

export function timeFieldOf(view: ViewName): string | undefined {
  const dataView: DataView = DATA_VIEWS[view];
  return dataView.time;
}
