import { Command } from 'commander';
import { Refusal } from '../../schemas/refusal.ts';
import type { Placing } from '../fences/read-tether.ts';
import { type FenceFile, readFenceFile } from '../files/fence-file.ts';
import { formatsOf } from '../files/read-batches.ts';
import { readRecordsFile } from '../files/records-file.ts';
import { type ReplayCounts, replay } from '../geofence/replay.ts';
import type { AlertBlock } from '../stream/blocks/alert-block.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { alertLines } from './alert-lines.ts';
import { previewPositions, previewRecords } from './dry-run.ts';
import {
  addFenceOptions,
  addFileOptions,
  addPlaceOptions,
  addPositionOptions,
  type FenceOptions,
  type PositionOptions,
} from './file-options.ts';
import { readTextFile } from './open-file.ts';
import { startProgress } from './progress.ts';
import { counted, fenceReading, loadPositions, note, reportSetAside } from './read-files.ts';
import { writeOutput } from './write-output.ts';

interface ReplayOptions extends PositionOptions, FenceOptions {
  fences: string;
  positions: string;
  fenceSwapAxes?: boolean;
  fenceProjection?: string;
}

export function replayCommand(): Command {
  const command = new Command('replay')
    .description(
      'run the rules over files, with no server: alerts as NDJSON, and a summary on standard error',
    )
    .requiredOption('--fences <file>', `${formatsOf('fences')}, gzipped or not`)
    .requiredOption('--positions <file>', `${formatsOf('positions')}, gzipped or not; - is standard input`);
  addPlaceOptions(addFenceOptions(addPositionOptions(addFileOptions(command))), 'the fences', 'fence-');
  return command.action(runReplay);
}

async function runReplay(options: ReplayOptions): Promise<void> {
  if (options.fences === '-' && options.positions === '-') {
    throw new Refusal('invalid', 'Only one of --fences and --positions can be standard input');
  }
  const needs = { needsTimes: true, keepsAttributes: Boolean(options.dryRun) };
  const { positions, rejected } = await loadPositions(options.positions, options, needs);
  const { fences, skipped } = await loadFences(options, positions);
  reportSetAside(options.fences, 'skipped', skipped);
  if (fences.some(({ tags }) => tags))
    note('Vehicles in a replay have no tags, so no fence applies to them by tag.');
  if (options.dryRun) {
    await previewRecords(fences, 'fence');
    await previewPositions(positions);
    return;
  }
  let counts: ReplayCounts | undefined;
  const blocks = showingProgress(replay(fences, positions), (final) => {
    counts = final;
  });
  await writeOutput(alertLines(blocks));
  if (counts) summarize(counts, fences.length, rejected.count);
}

async function loadFences(options: ReplayOptions, positions: PositionBlock): Promise<FenceFile> {
  const reading = await fenceReading({
    ...options,
    swapAxes: options.fenceSwapAxes,
    projection: options.fenceProjection,
  });
  const placing = { ...reading, numbersByPlace: true, lastPosition: firstPositions(positions) };
  try {
    return await readTextFile(options.fences, options, async (chunks) =>
      readFenceFile(await readRecordsFile(chunks), placing),
    );
  } catch (error) {
    // Here the plain options are those of the positions.
    if (error instanceof Refusal)
      error.message = error.message.replace(/--(swap-axes|projection)/, '--fence-$1');
    throw error;
  }
}

/** In a recording, a tether with no centre is tied where its vehicle starts. */
function firstPositions({ vehicleIds, columns }: PositionBlock): Placing['lastPosition'] {
  const firstRows = new Map<string, number>();
  return (vehicleId) => {
    if (firstRows.size === 0)
      for (let row = vehicleIds.length - 1; row >= 0; row--)
        if (!Number.isNaN(columns.latitude[row])) firstRows.set(vehicleIds[row], row);
    const row = firstRows.get(vehicleId);
    return row === undefined
      ? undefined
      : { latitude: columns.latitude[row], longitude: columns.longitude[row] };
  };
}

function* showingProgress(
  blocks: Generator<AlertBlock, ReplayCounts>,
  onEnd: (counts: ReplayCounts) => void,
): Generator<AlertBlock> {
  const progress = startProgress();
  let step = blocks.next();
  for (; !step.done; step = blocks.next()) {
    const { timeMs } = step.value.columns;
    // Alerts that scroll past on a terminal are progress enough.
    if (!process.stdout.isTTY) progress.update(() => `Replayed up to ${new Date(timeMs[0]).toISOString()}`);
    yield step.value;
  }
  progress.finish();
  onEnd(step.value);
}

function summarize(counts: ReplayCounts, fenceCount: number, rejectedCount: number): void {
  const read = `${counted(counts.positions, 'position')} of ${counted(counts.vehicles, 'vehicle')}`;
  const rest = `${counted(counts.repeats, 'repeat')}, ${rejectedCount.toLocaleString('en-US')} rejected`;
  note(`${counted(counts.alerts, 'alert')} from ${read} against ${counted(fenceCount, 'fence')} (${rest}).`);
  if (counts.alerts === 0)
    note('If you expected alerts, see with --dry-run whether latitude and longitude are swapped.');
}
