import { Command, Option } from 'commander';
import type { Fence } from '../../schemas/fence.ts';
import { readFenceFile } from '../files/fence-file.ts';
import { checkNoIdClash } from '../files/id-clashes.ts';
import { readRecordsFile } from '../files/records-file.ts';
import type { SetAside } from '../files/set-aside.ts';
import { holdsVehicles, readVehicleFile } from '../files/vehicle-file.ts';
import { ApiClient, ApiError, addClientOptions, type ClientOptions } from './api-client.ts';
import { previewRecords } from './dry-run.ts';
import { addFenceOptions, addFileOptions, addPlaceOptions, type FenceOptions } from './file-options.ts';
import { readTextFile } from './open-file.ts';
import { startProgress } from './progress.ts';
import { counted, fenceReading, nameOfFile, note, reportSetAside } from './read-files.ts';

interface ImportOptions extends FenceOptions, ClientOptions {
  as?: 'fences' | 'vehicles';
  owner?: string;
  idPrefix?: string;
  replace?: boolean;
}

interface Import {
  noun: 'fence' | 'vehicle';
  items: Partial<Fence>[];
  skipped: SetAside;
}

const BATCH_LIMITS = { items: 5000, length: 4 * 1024 * 1024 };
/** Each costs a request. Files that number their fences all start from 0 or 1, so clashes show early. */
const MAX_IDS_CHECKED = 1000;

export function importCommand(): Command {
  const command = new Command('import')
    .description('load a file of fences, tethers or vehicles into a server')
    .argument('<file>', 'GeoJSON, JSON, NDJSON, KML or CSV, gzipped or not; - is standard input')
    .addOption(new Option('--as <kind>', 'default: by its columns').choices(['fences', 'vehicles']))
    .option('--owner <owner>', "whose they are, when the key is an admin's")
    .option('--id-prefix <text>', "put before each fence's id")
    .option('--replace', 'replace fences that share only their number with one in the file');
  addPlaceOptions(addFenceOptions(addFileOptions(command)), 'the fences');
  return addClientOptions(command).action(runImport);
}

async function runImport(path: string, options: ImportOptions): Promise<void> {
  const client = options.dryRun ? undefined : new ApiClient(options);
  const { noun, items, skipped } = await readImport(path, options);
  reportSetAside(path, 'skipped', skipped);
  if (!client) return previewRecords(items, noun);
  const query = options.owner === undefined ? '' : `?owner=${encodeURIComponent(options.owner)}`;
  if (noun === 'fence' && !options.replace) {
    await checkNoIdClash(items, ({ id }) => storedFence(client, `/v1/fences/${id}${query}`), MAX_IDS_CHECKED);
  }

  const progress = startProgress();
  const warnings = new Set<string>();
  let saved = 0;
  try {
    for (const batch of batchesOf(items)) {
      const answer = await client.request<{ warnings?: string[] }>(
        'POST',
        `/v1/${noun}s${query}`,
        `[${batch}]`,
      );
      for (const warning of answer.warnings ?? []) warnings.add(warning);
      saved += batch.length;
      progress.update(() => `Imported ${saved.toLocaleString('en-US')} of ${counted(items.length, noun)}`);
    }
  } finally {
    progress.finish();
    for (const warning of warnings) note(`Warning: ${warning}`);
    if (saved > 0) note(`Imported ${counted(saved, noun)} into ${client.url}.`);
  }
}

async function readImport(path: string, options: ImportOptions): Promise<Import> {
  const reading = {
    ...(await fenceReading(options)),
    idPrefix: options.idPrefix,
    fileName: nameOfFile(path),
  };
  return readTextFile(path, options, async (chunks) => {
    const file = await readRecordsFile(chunks);
    if (options.as ? options.as === 'vehicles' : options.radius === undefined && holdsVehicles(file)) {
      const { vehicles, skipped } = readVehicleFile(file, options.skipInvalid);
      return {
        noun: 'vehicle',
        items: vehicles.map((vehicle) => ({ owner: options.owner, ...vehicle })),
        skipped,
      };
    }
    const { fences, unplacedTethers, skipped } = await readFenceFile(file, reading);
    // The server alone can refuse an unplaced tether, so those go before anything is saved.
    return { noun: 'fence', items: [...unplacedTethers, ...fences], skipped };
  });
}

function storedFence(client: ApiClient, path: string): Promise<Fence | undefined> {
  return client.request<Fence>('GET', path).catch((error: unknown) => {
    if (error instanceof ApiError && error.problem.status === 404) return undefined;
    throw error;
  });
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
  yield batch;
}
