import { Command } from 'commander';
import type { Mapping } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { OptionValues } from '../app/given-options.ts';
import { loadMapping } from '../app/load-mapping.ts';
import { KAFKA_OPTIONS } from '../app/options.ts';
import { orderInputs } from '../dispatch/order-intake.ts';
import { isAnswer, readAnswer, readOrder } from '../dispatch/read-order.ts';
import type { LogRecord } from '../ports/log.ts';
import { applyMapping } from '../positions/mapping.ts';
import { plainMessage } from '../positions/plain-message.ts';
import { PositionReader } from '../positions/position-reader.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { textReader } from '../stream/encodings/record-text.ts';
import { inputText, Unreadable } from '../text/json-text.ts';
import { DRY_RUN_RECORDS } from './dry-run.ts';
import { mappingOption, timeZoneOption } from './file-options.ts';
import { counted, note } from './read-files.ts';
import { addSettings } from './setting-options.ts';
import { jsonLines, writeOutput } from './write-output.ts';

interface PreviewOptions {
  kafkaBrokers?: string;
  mapping?: string;
  orders?: boolean;
  timeZone: string;
}

type Reading = { read: object } | { rejected: string; input: string };

export function previewCommand(): Command {
  const command = new Command('preview')
    .description('a dry run on a Kafka topic: show how its first records would be read, and change nothing')
    .argument('<topic>', 'its full name')
    .option('--orders', 'it holds orders, not positions')
    .addOption(mappingOption())
    .addOption(timeZoneOption());
  return addSettings(command, KAFKA_OPTIONS, 'Kafka:').action(runPreview);
}

async function runPreview(topic: string, options: PreviewOptions): Promise<void> {
  if (!options.kafkaBrokers) throw new Refusal('invalid', 'Name the brokers with --kafka-brokers.');
  const mapping = options.mapping === undefined ? undefined : loadMapping(options.mapping);
  const { readClusterSettings } = await import('../app/read-settings.ts');
  const { sampleTopic } = await import('../app/sample-topic.ts');
  const settings = readClusterSettings({ ...options } as OptionValues);
  const records = await sampleTopic(settings, topic, DRY_RUN_RECORDS);
  const textOf = await textReader(settings, options.orders ? 'orders' : 'telemetry', records).catch(
    (error) => {
      throw new Refusal('unavailable', error.message);
    },
  );
  const lines = records.flatMap((record) => {
    const { partition, offset, key, value } = record;
    const text = value ? textOf(value) : '';
    const readings = (options.orders ? readOrders : readPositions)(text, record, options.timeZone, mapping);
    return readings.slice(0, DRY_RUN_RECORDS).map((reading) => ({ partition, offset, key, ...reading }));
  });
  await writeOutput([jsonLines(lines)]);
  const rejectedCount = lines.filter((line) => 'rejected' in line).length;
  note(`Looked at ${counted(records.length, 'record')} of ${topic}: ${rejectedCount} rejected.`);
}

function readPositions(
  text: string | Unreadable,
  record: LogRecord,
  timeZone: string,
  mapping?: Mapping,
): Reading[] {
  const reader = new PositionReader({ receivedAtMs: Date.now(), timeZone, mapping });
  if (typeof text === 'string') reader.addText(text, record);
  else reader.add(text);
  const block = reader.finish();
  return [
    ...reader.rejected.map(({ reason, input }) => ({ rejected: reason, input })),
    ...block.vehicleIds.map((_, row) => ({ read: plainMessage(new PositionRow().read(block, row)) })),
  ];
}

function readOrders(
  text: string | Unreadable,
  record: LogRecord,
  timeZone: string,
  mapping?: Mapping,
): Reading[] {
  return orderInputs(text).map((input) => {
    const value =
      mapping && !(input instanceof Unreadable) ? applyMapping(mapping, input, record.key) : input;
    try {
      return { read: isAnswer(value) ? readAnswer(value) : readOrder(value, record.timeMs, timeZone) };
    } catch (error) {
      if (error instanceof Refusal) return { rejected: error.message, input: inputText(input) };
      throw error;
    }
  });
}
