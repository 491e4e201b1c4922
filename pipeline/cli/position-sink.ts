import { type Command, Option } from 'commander';
import type { Receipt } from '../../schemas/position.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { OptionValues } from '../app/given-options.ts';
import { KAFKA_OPTIONS } from '../app/options.ts';
import type { SentPosition } from '../client/fenceline.ts';
import type { PlainMessage } from '../positions/plain-message.ts';
import { ApiClient, addClientOptions, type ClientOptions } from './api-client.ts';
import { addSettings } from './setting-options.ts';

export interface SinkOptions extends ClientOptions {
  via?: 'http' | 'kafka';
  kafkaBrokers?: string;
}

export interface PositionSink {
  /** Where the positions go, for a summary. */
  description: string;
  /** Resolves once they are durable. Kafka takes everything: what is refused later goes to the rejected topic. */
  send(positions: readonly PlainMessage[]): Promise<Receipt>;
  close(): void;
}

export function addSinkOptions(command: Command): Command {
  const via = new Option('--via <way>', 'default: kafka if brokers are set and --url is not').choices([
    'http',
    'kafka',
  ]);
  return addSettings(addClientOptions(command).addOption(via.env('FENCELINE_VIA')), KAFKA_OPTIONS, 'Kafka:');
}

export async function openPositionSink(options: SinkOptions): Promise<PositionSink> {
  const via = options.via ?? (options.kafkaBrokers && !options.url ? 'kafka' : 'http');
  return via === 'kafka' ? openKafkaSink(options) : openHttpSink(new ApiClient(options));
}

function openHttpSink(client: ApiClient): PositionSink {
  return {
    description: client.url,
    send: (positions) => client.sendPositions(positions as SentPosition[]),
    close(): void {},
  };
}

async function openKafkaSink(options: SinkOptions): Promise<PositionSink> {
  if (!options.kafkaBrokers) throw new Refusal('invalid', '--via kafka needs --kafka-brokers.');
  const { readClusterSettings } = await import('../app/read-settings.ts');
  const { openTelemetryProducer } = await import('../app/telemetry-producer.ts');
  const producer = await openTelemetryProducer(readClusterSettings({ ...options } as OptionValues));
  return {
    description: `the topic ${producer.topic}`,
    async send(positions: readonly PlainMessage[]): Promise<Receipt> {
      await producer.send(
        positions.map((position) => ({ key: position.vehicleId, value: JSON.stringify(position) })),
      );
      const signsOfLife = positions.filter((position) => 'signOfLife' in position).length;
      return { accepted: positions.length - signsOfLife, signsOfLife, rejected: [] };
    },
    close: producer.close,
  };
}
