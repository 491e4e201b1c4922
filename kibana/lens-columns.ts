/** A column of a Lens chart's data: either a way to group documents, or a figure for each group. */
interface Column<IsBucketed extends boolean> {
  label: string;
  customLabel: true;
  operationType: string;
  sourceField: string;
  dataType: 'number' | 'string' | 'date';
  scale: 'ratio' | 'interval' | 'ordinal';
  isBucketed: IsBucketed;
  params: object;
}

export type Figure = Column<false>;
export type Grouping = Column<true>;

/** The column id of a chart's first figure. `top` ranks by that column. */
export const FIRST_FIGURE = 'figure-0';

export function count(label: string): Figure {
  return figure(label, 'count', '___records___');
}

export function figure(
  label: string,
  operationType: 'count' | 'unique_count' | 'sum' | 'average' | 'median' | 'max',
  sourceField: string,
): Figure {
  const shape = { dataType: 'number', scale: 'ratio', isBucketed: false } as const;
  return { label, customLabel: true, operationType, sourceField, ...shape, params: { emptyAsNull: false } };
}

export function overTime(sourceField: string): Grouping {
  const params = { interval: 'auto', includeEmptyRows: true };
  return grouping('Time', sourceField, {
    operationType: 'date_histogram',
    dataType: 'date',
    scale: 'interval',
    params,
  });
}

export function histogram(label: string, sourceField: string): Grouping {
  // Lens wants `ranges` though a histogram makes no use of them.
  const ranges = [{ from: 0, to: 1000, label: '' }];
  const params = { type: 'histogram', maxBars: 'auto', includeEmptyRows: true, ranges };
  return grouping(label, sourceField, {
    operationType: 'range',
    dataType: 'number',
    scale: 'interval',
    params,
  });
}

/** Groups by a keyword field, and keeps the `size` groups for which the chart's first figure is highest. */
export function top(size: number, label: string, sourceField: string): Grouping {
  const params = termsParams(size, { type: 'column', columnId: FIRST_FIGURE }, 'desc');
  return grouping(label, sourceField, {
    operationType: 'terms',
    dataType: 'string',
    scale: 'ordinal',
    params,
  });
}

/** Groups by each value of a numeric field, lowest first. */
export function eachNumber(size: number, label: string, sourceField: string): Grouping {
  const params = termsParams(size, { type: 'alphabetical', fallback: false }, 'asc');
  return grouping(label, sourceField, {
    operationType: 'terms',
    dataType: 'number',
    scale: 'ordinal',
    params,
  });
}

function termsParams(size: number, orderBy: object, orderDirection: 'asc' | 'desc'): object {
  return {
    size,
    orderBy,
    orderDirection,
    otherBucket: false,
    missingBucket: false,
    parentFormat: { id: 'terms' },
  };
}

function grouping(
  label: string,
  sourceField: string,
  operation: Pick<Grouping, 'operationType' | 'dataType' | 'scale' | 'params'>,
): Grouping {
  return { label, customLabel: true, sourceField, isBucketed: true, ...operation };
}
