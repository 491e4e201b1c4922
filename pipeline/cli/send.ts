import { Command } from 'commander';
import { Refusal } from '../../schemas/refusal.ts';
import { formatsOf } from '../files/read-batches.ts';
import { SetAside } from '../files/set-aside.ts';
import { type PlainMessage, plainMessage } from '../positions/plain-message.ts';
import { type PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import { show } from '../text/values.ts';
import { previewPositions } from './dry-run.ts';
import { addFileOptions, addPositionOptions, type PositionOptions } from './file-options.ts';
import { addSinkOptions, openPositionSink, type PositionSink, type SinkOptions } from './position-sink.ts';
import { startProgress } from './progress.ts';
import { counted, loadPositions, note } from './read-files.ts';

interface SendOptions extends PositionOptions, SinkOptions {
  attributes: boolean;
}

const BATCH_LIMITS = { positions: 5000, attributesLength: 2 * 1024 * 1024 };

export function sendCommand(): Command {
  const command = new Command('send')
    .description('send a file of positions, in time order, over HTTP or Kafka')
    .argument('<file>', `${formatsOf('positions')}, gzipped or not; - is standard input`);
  addPositionOptions(addFileOptions(command)).option(
    '--no-attributes',
    'send no attributes, and so no other columns',
  );
  return addSinkOptions(command).action(runSend);
}

async function runSend(path: string, options: SendOptions): Promise<void> {
  // Opened first, so that a missing key does not wait for a long file to be read.
  const sink = options.dryRun ? undefined : await openPositionSink(options);
  try {
    const needs = { needsTimes: false, keepsAttributes: options.attributes };
    const { positions } = await loadPositions(path, options, needs);
    await (sink ? sendAll(positions, sink) : previewPositions(positions));
  } finally {
    sink?.close();
  }
}

/** One batch at a time, since a position that overtook an earlier one would make it late. */
async function sendAll(positions: PositionBlock, sink: PositionSink): Promise<void> {
  const progress = startProgress();
  const refused = new SetAside();
  let accepted = 0;
  let signsOfLife = 0;
  try {
    for (const batch of batchesOf(positions)) {
      const receipt = await sink.send(batch);
      accepted += receipt.accepted;
      signsOfLife += receipt.signsOfLife ?? 0;
      for (const { index, reason } of receipt.rejected) {
        refused.add(`${show(batch[index].vehicleId)} at ${batch[index].timestamp}`, reason);
      }
      progress.update(
        () => `Sent ${accepted.toLocaleString('en-US')} of ${counted(positions.rowCount, 'position')}`,
      );
    }
  } finally {
    progress.finish();
    const signs = signsOfLife > 0 ? ` and ${counted(signsOfLife, 'sign')} of life` : '';
    if (accepted + signsOfLife > 0)
      note(`Sent ${counted(accepted, 'position')}${signs} to ${sink.description}.`);
  }
  if (refused.count === 0) return;
  throw new Refusal(
    'invalid',
    `The server refused ${counted(refused.count, 'position')}:\n${refused.describe()}`,
  );
}

function* batchesOf(positions: PositionBlock): Generator<PlainMessage[]> {
  const row = new PositionRow();
  let batch: PlainMessage[] = [];
  let attributesLength = 0;
  for (let index = 0; index < positions.rowCount; index++) {
    batch.push(plainMessage(row.read(positions, index)));
    attributesLength += row.attributes.length;
    if (batch.length < BATCH_LIMITS.positions && attributesLength < BATCH_LIMITS.attributesLength) continue;
    yield batch;
    batch = [];
    attributesLength = 0;
  }
  if (batch.length > 0) yield batch;
}
