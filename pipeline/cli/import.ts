import { Command, Option } from 'commander';
import {
  IMPORT_OUTCOMES,
  type ImportedFence,
  type ImportReceipt,
  MAX_FENCES_LISTED,
} from '../../schemas/fence-import.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readFenceFile } from '../files/fence-file.ts';
import { formatsOf } from '../files/read-batches.ts';
import { holdsVehicles, readVehicleFile } from '../files/vehicle-file.ts';
import { show } from '../text/values.ts';
import { ApiClient, addClientOptions, type ClientOptions } from './api-client.ts';
import { previewRecords } from './dry-run.ts';
import { addFenceOptions, addFileOptions, type FenceOptions } from './file-options.ts';
import { startProgress } from './progress.ts';
import { counted, fenceReading, nameOfFile, note, reportSetAside, withRecordsFile } from './read-files.ts';

interface ImportOptions extends FenceOptions, ClientOptions {
  as?: 'fences' | 'vehicles';
  owner?: string;
  idPrefix?: string;
  replace?: boolean;
  overwrite?: boolean;
  preview?: boolean;
}

type Import = { noun: 'fence'; items: ImportedFence[] } | { noun: 'vehicle'; items: object[] };

const BATCH_LIMITS = { items: 5000, length: 4 * 1024 * 1024 };

export function importCommand(): Command {
  const command = new Command('import')
    .description('load a file of fences, tethers or vehicles into a server')
    .argument('<file>', `${formatsOf('fences')}, gzipped or not; - is standard input`)
    .addOption(new Option('--as <kind>', 'default: by its columns').choices(['fences', 'vehicles']))
    .option('--owner <owner>', "whose they are, when the key is an admin's")
    .option('--id-prefix <text>', "put before each fence's id")
    .option('--replace', 'replace fences that share only their number with one in the file')
    .option('--overwrite', "drop a stored fence's settings that the file does not state")
    .option('--preview', 'ask the server what would be added, changed and replaced, and save nothing');
  addFenceOptions(addFileOptions(command));
  return addClientOptions(command).action(runImport);
}

async function runImport(path: string, options: ImportOptions): Promise<void> {
  const client = options.dryRun ? undefined : new ApiClient(options);
  const { noun, items } = await readImport(path, options);
  if (!client) return previewRecords(noun === 'fence' ? items.map(({ fence }) => fence) : items, noun);
  const { owner, replace, overwrite, preview } = options;
  if (noun === 'vehicle' && preview)
    throw new Refusal('invalid', '--preview is for fences. To check a list of vehicles, use --dry-run.');
  const send = (batch: string[], isPreview = preview): Promise<Partial<ImportReceipt>> =>
    noun === 'vehicle'
      ? client.request('POST', `/v1/vehicles?${queryOf({ owner })}`, `[${batch}]`)
      : client.request(
          'POST',
          `/v1/fence-imports?${queryOf({ owner, replace, overwrite, preview: isPreview })}`,
          `{"items":[${batch}]}`,
        );

  const progress = startProgress();
  const receipts: Partial<ImportReceipt>[] = [];
  let sent = 0;
  try {
    for (const batch of batchesOf(items)) {
      // The server saves all of a batch or none. A clash in a later batch must be found before the first is saved.
      if (sent === 0 && noun === 'fence' && !preview)
        for (const later of batchesOf(items.slice(batch.length))) await send(later, true);
      receipts.push(await send(batch));
      sent += batch.length;
      progress.update(() => `Sent ${sent.toLocaleString('en-US')} of ${counted(items.length, noun)}`);
    }
  } finally {
    progress.finish();
    const outcomes = reportReceipts(receipts);
    if (sent > 0)
      note(`${preview ? 'Would import' : 'Imported'} ${counted(sent, noun)} into ${client.url}${outcomes}.`);
  }
}

async function readImport(path: string, options: ImportOptions): Promise<Import> {
  const reading = {
    ...(await fenceReading(options)),
    idPrefix: options.idPrefix,
    fileName: nameOfFile(path),
  };
  return withRecordsFile(path, options, async (file) => {
    if (options.as ? options.as === 'vehicles' : options.radius === undefined && holdsVehicles(file)) {
      const { vehicles, skipped, unread } = readVehicleFile(file, options.skipInvalid);
      reportSetAside(path, 'skipped', skipped);
      if (unread.length > 0)
        note(
          `Warning: only a vehicle's id, name, owner and tags are read, not ${unread.map(show).join(', ')}.`,
        );
      return { noun: 'vehicle', items: vehicles.map((vehicle) => ({ owner: options.owner, ...vehicle })) };
    }
    const { items, skipped } = await readFenceFile(file, reading);
    reportSetAside(path, 'skipped', skipped);
    return { noun: 'fence', items };
  });
}

/** Prints the warnings, and the stored fences that change. Returns the totals, as the end of a sentence. */
function reportReceipts(receipts: Partial<ImportReceipt>[]): string {
  for (const warning of new Set(receipts.flatMap(({ warnings = [] }) => warnings)))
    note(`Warning: ${warning}`);
  const edited = receipts
    .flatMap(({ fences = [] }) => fences)
    .filter(({ changes, losses }) => changes.length + losses.length > 0);
  for (const { outcome, name, changes, losses } of edited.slice(0, MAX_FENCES_LISTED))
    note(`  ${show(name)} ${outcome}: ${[...changes, ...losses.map((field) => `no ${field}`)].join(', ')}`);
  const totals = IMPORT_OUTCOMES.toReversed().flatMap((outcome) => {
    const total = receipts.reduce((sum, { counts }) => sum + (counts?.[outcome] ?? 0), 0);
    return total > 0 ? `${total.toLocaleString('en-US')} ${outcome}` : [];
  });
  return totals.length > 0 ? `: ${totals.join(', ')}` : '';
}

function queryOf(values: Record<string, string | boolean | undefined>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)] as [string, string]],
    ),
  );
}

/** Each item as JSON text. */
function* batchesOf(items: object[]): Generator<string[]> {
  let batch: string[] = [];
  let length = 0;
  for (const item of items) {
    const text = JSON.stringify(item);
    if (
      batch.length === BATCH_LIMITS.items ||
      (batch.length > 0 && length + text.length > BATCH_LIMITS.length)
    ) {
      yield batch;
      batch = [];
      length = 0;
    }
    batch.push(text);
    length += text.length;
  }
  if (batch.length > 0) yield batch;
}
