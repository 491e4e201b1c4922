import type { LogRecord } from '../../ports/log.ts';
import { BARRIERS } from '../../stream/barriers.ts';
import { kafkaSource } from '../../stream/rejections.ts';
import type { PositionReader } from '../position-reader.ts';
import type { Source } from '../source.ts';

export interface TelemetryRecord {
  partition: number;
  record: LogRecord;
}

const decoder = new TextDecoder();

/** The users' telemetry topic. */
export const KAFKA: Source<TelemetryRecord> = {
  backlog: BARRIERS.telemetryTakenIn,
  // The brokers listen on our behalf. They also hold our log, and the ticker itself notices when that is down.
  listeningSinceMs: () => 0,

  read({ record }: TelemetryRecord, reader: PositionReader): void {
    if (record.value) reader.addText(decoder.decode(record.value), record);
    else reader.reject('the record has no value', '');
  },

  trace: ({ partition, record }, context) => kafkaSource(context, 'telemetry', partition, record),
};
