import { Command, Option } from 'commander';
import { Refusal } from '../../schemas/refusal.ts';
import { GivenOptions, type OptionValues } from '../app/given-options.ts';
import { STOP_OPTIONS } from '../app/options.ts';
import { readStopRule } from '../app/read-settings.ts';
import { AroundReplay } from '../around/around-replay.ts';
import { MAX_PAIRS } from '../around/matcher.ts';
import type { Placing } from '../fences/read-tether.ts';
import { type FenceFile, readFenceFile } from '../files/fence-file.ts';
import { formatsOf } from '../files/read-batches.ts';
import type { Geofencer } from '../geofence/geofencer.ts';
import { type ReplayCounts, replay } from '../geofence/replay.ts';
import type { AlertBlock } from '../stream/blocks/alert-block.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { alertLines } from './alert-lines.ts';
import { previewPositions, previewRecords } from './dry-run.ts';
import {
  addFenceOptions,
  addFileOptions,
  addPositionOptions,
  type FenceOptions,
  type PositionOptions,
} from './file-options.ts';
import { startProgress } from './progress.ts';
import { counted, fenceReading, loadPositions, note, reportSetAside, withRecordsFile } from './read-files.ts';
import { ReplaySpans, SPAN_OUTPUTS } from './replay-spans.ts';
import { addSettings } from './setting-options.ts';
import { jsonLines, writeOutput } from './write-output.ts';

const OUTPUTS = ['alerts', ...SPAN_OUTPUTS] as const;
const LINES_PER_WRITE = 1000;

interface ReplayOptions extends PositionOptions, FenceOptions, OptionValues {
  fences?: string;
  output: (typeof OUTPUTS)[number];
  positions: string;
  fenceSwapAxes?: boolean;
  fenceProjection?: string;
  fenceLayer?: string;
  fenceMapping?: string;
}

export function replayCommand(): Command {
  const command = new Command('replay')
    .description(
      'run the rules over files, with no server: alerts, visits, trips or stops as NDJSON, and a summary on standard error',
    )
    .option('--fences <file>', `${formatsOf('fences')}, gzipped or not; trips and stops need none`)
    .requiredOption('--positions <file>', `${formatsOf('positions')}, gzipped or not; - is standard input`)
    .addOption(new Option('--output <records>', 'what to print').choices(OUTPUTS).default('alerts'));
  addSettings(command, STOP_OPTIONS);
  addFenceOptions(addPositionOptions(addFileOptions(command)), 'fence-');
  return command.action(runReplay);
}

async function runReplay(options: ReplayOptions): Promise<void> {
  if (options.fences === '-' && options.positions === '-') {
    throw new Refusal('invalid', 'Only one of --fences and --positions can be standard input');
  }
  const { output } = options;
  if (options.fences === undefined && (output === 'alerts' || output === 'visits'))
    throw new Refusal('invalid', `Give --fences: there are no ${output} without them`);
  const stopRule = readStopRule(new GivenOptions(options));
  const needs = { needsTimes: true, keepsAttributes: true };
  const { positions, rejected } = await loadPositions(options.positions, options, needs);
  const fences = options.fences === undefined ? [] : await loadFences(options.fences, options, positions);
  if (fences.some(({ tags, around }) => tags ?? around?.tags))
    note('Vehicles in a replay have no tags, so no fence applies to them by tag.');
  if (options.dryRun) {
    await previewRecords(fences, 'fence');
    await previewPositions(positions);
    return;
  }
  let counts: ReplayCounts | undefined;
  let end: [geofencer: Geofencer, endMs: number] | undefined;
  let around: AroundReplay | undefined;
  const run = replay(fences, positions, {
    stopRule,
    startAround(catalogue, geofencer) {
      around = new AroundReplay(catalogue, geofencer);
      return around;
    },
    onEnd: (...given) => {
      end = given;
    },
  });
  const blocks = showingProgress(run, (final) => {
    counts = final;
  });
  let printedCount: number | undefined;
  if (output === 'alerts') await writeOutput(alertLines(blocks));
  else {
    const spans = new ReplaySpans(output);
    for (const block of blocks) spans.take(block);
    const items = end ? await spans.finish(...end) : [];
    printedCount = items.length;
    await writeOutput(inParts(items));
  }
  for (const id of around?.crowdedFenceIds ?? [])
    note(`Fence ${id} passed some pairs over, because a vehicle was in ${MAX_PAIRS} of them at once.`);
  if (counts) summarize(counts, output, printedCount ?? counts.alerts, fences.length, rejected.count);
}

function* inParts(items: unknown[]): Generator<string> {
  for (let at = 0; at < items.length; at += LINES_PER_WRITE)
    yield jsonLines(items.slice(at, at + LINES_PER_WRITE));
}

async function loadFences(
  file: string,
  options: ReplayOptions,
  positions: PositionBlock,
): Promise<FenceFile['fences']> {
  const ofFences = {
    ...options,
    swapAxes: options.fenceSwapAxes,
    projection: options.fenceProjection,
    layer: options.fenceLayer,
    mapping: options.fenceMapping,
  };
  const reading = await fenceReading(ofFences);
  const placing = { ...reading, numbersByPlace: true, lastPosition: firstPositions(positions) };
  try {
    const { fences, skipped } = await withRecordsFile(file, ofFences, (records) =>
      readFenceFile(records, placing),
    );
    reportSetAside(file, 'skipped', skipped);
    return fences;
  } catch (error) {
    // Here the plain options are those of the positions.
    if (error instanceof Refusal)
      error.message = error.message.replace(/--(swap-axes|projection|layer|mapping)/, '--fence-$1');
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

function summarize(
  counts: ReplayCounts,
  output: string,
  printedCount: number,
  fenceCount: number,
  rejectedCount: number,
): void {
  const read = `${counted(counts.positions, 'position')} of ${counted(counts.vehicles, 'vehicle')}`;
  const rest = `${counted(counts.repeats, 'repeat')}, ${rejectedCount.toLocaleString('en-US')} rejected`;
  note(
    `${counted(printedCount, output.slice(0, -1))} from ${read} against ${counted(fenceCount, 'fence')} (${rest}).`,
  );
  if (counts.alerts === 0 && fenceCount > 0)
    note('If you expected alerts, see with --dry-run whether latitude and longitude are swapped.');
}
