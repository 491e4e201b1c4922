import type { LogRecord } from '../../ports/log.ts';
import { BARRIERS } from '../../stream/barriers.ts';
import type { TextOf } from '../../stream/encodings/record-text.ts';
import { kafkaSource } from '../../stream/rejections.ts';
import type { PositionReader } from '../position-reader.ts';
import type { Source } from '../source.ts';

export interface TelemetryRecord {
  partition: number;
  record: LogRecord;
  textOf: TextOf;
}

/** The users' telemetry topic. */
export const KAFKA: Source<TelemetryRecord> = {
  backlog: BARRIERS.telemetryTakenIn,
  // The brokers listen on our behalf. They also hold our log, and the ticker itself notices when that is down.
  listeningSinceMs: () => 0,

  read({ partition, record, textOf }: TelemetryRecord, reader: PositionReader): void {
    const text = record.value && textOf(record.value);
    if (typeof text === 'string') reader.addText(text, { key: record.key, timeMs: record.timeMs, partition });
    else reader.reject(text?.reason ?? 'the record has no value', text ?? '');
  },

  trace: ({ partition, record }, context) => kafkaSource(context, 'telemetry', partition, record),
};
