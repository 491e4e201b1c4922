import { Counter, Histogram, type HistogramConfiguration, type Registry } from 'prom-client';

export interface StageMetrics {
  records: Counter.Internal;
  failures: Counter.Internal;
  lostRecords: Counter.Internal;
  batchSeconds: Histogram.Internal<string>;
}

export function stageMetrics(registry: Registry, stage: string): StageMetrics {
  const ofStage = (name: string, help: string): Counter.Internal => {
    const series = counter(registry, name, help, ['stage']).labels(stage);
    // Prometheus sees no increase in a series that begins at its first event.
    series.inc(0);
    return series;
  };
  const batchSeconds = histogram(registry, {
    name: 'fenceline_stage_batch_seconds',
    help: 'Time to finish a batch, retries included',
    labelNames: ['stage'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
  });
  return {
    records: ofStage('fenceline_stage_records_total', 'Log records finished'),
    failures: ofStage('fenceline_stage_failures_total', 'Attempts at a batch that failed'),
    lostRecords: ofStage(
      'fenceline_stage_lost_records_total',
      'Records that were deleted before they were read, or could not be read',
    ),
    batchSeconds: batchSeconds.labels(stage),
  };
}

export function histogram(registry: Registry, options: HistogramConfiguration<string>): Histogram {
  return (
    (registry.getSingleMetric(options.name) as Histogram | undefined) ??
    new Histogram({ ...options, registers: [registry] })
  );
}

/** Finds the counter, or makes it at its first use. */
export function counter(registry: Registry, name: string, help: string, labelNames: string[] = []): Counter {
  return (
    (registry.getSingleMetric(name) as Counter | undefined) ??
    new Counter({ name, help, labelNames, registers: [registry] })
  );
}
