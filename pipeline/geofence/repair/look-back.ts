import { NO_OWNER } from '../../../schemas/keys.ts';
import type { TimeQuery } from '../../../schemas/query.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import type { Access } from '../../access/access.ts';
import { noteLookedBack } from '../../history/judged-since.ts';
import { hashedKey } from '../../notify/rows.ts';
import type { SortKey } from '../../ports/history.ts';
import type { Row, RowChange } from '../../ports/store.ts';
import { readTimeRange } from '../../search/filters.ts';
import { findFence } from '../../search/find-fence.ts';
import { partitionOf } from '../../stream/blocks/partitioning.ts';
import type { Context } from '../../stream/context.ts';
import { DAY_MS } from '../../text/day.ts';
import { isoTime } from '../../text/iso-text.ts';
import { profileOf, timeOf } from './stored-rows.ts';
import { joinRanges, LOOK_BACK_TASKS_TABLE, type LookBack, type Range, type Task, taskKey } from './tasks.ts';

/** The look-backs that are still searching for their vehicles. The first partition's worker does that. */
export const LOOK_BACKS_TABLE = 'look-backs';

const POSITIONS_PER_SEARCH = 5000;
/** A vehicle may have parked in the fence before the range, and sent nothing since. */
const LEAD_MS = DAY_MS;

type Search = LookBack & { after?: SortKey };

/** Asks for a fence's visits to be found in the stored positions. Gives the range as it was understood. */
export async function requestLookBack(
  context: Context,
  access: Access,
  fenceId: string,
  given: TimeQuery,
): Promise<Required<TimeQuery>> {
  await context.syncCatalogue();
  const { owner, id, kind, rule, definition } = findFence(context, access, fenceId);
  if (kind === 'around')
    throw new Refusal('invalid', 'A fence with around is only checked live, so it cannot look back.', 'id');
  if (kind === 'everywhere' && rule === 'watch' && definition.speedLimitKmh === undefined)
    throw new Refusal(
      'invalid',
      'A watch fence with everywhere has no visits, so it can look back only for speedLimitKmh.',
      'id',
    );
  const { fromMs, toMs = Date.now() } = readTimeRange(given, context.settings.timeZone);
  if (fromMs === undefined)
    throw new Refusal('invalid', 'from is missing: say how far to look back.', 'from');
  if (fromMs > Date.now()) throw new Refusal('invalid', 'from is in the future.', 'from');
  const value = JSON.stringify({ owner, id, fromMs, toMs } satisfies Search);
  await context.runtime.store.write([{ table: LOOK_BACKS_TABLE, key: hashedKey(value), value }]);
  return { from: isoTime(fromMs), to: isoTime(toMs) };
}

/** Reads one page of the positions that may be part of a visit, and makes a task for each of their vehicles. */
export async function searchVehicles({ catalogue, runtime }: Context, { key, value }: Row): Promise<void> {
  const { history, store, log } = runtime;
  const { after, ...lookBack }: Search = JSON.parse(value);
  const fence = catalogue.fence(lookBack.owner, lookBack.id);
  if (!fence) return void (await store.write([{ table: LOOK_BACKS_TABLE, key, value: null }]));
  const { vehicles, tags } = fence.definition;
  const { matches } = await history.search(POSITIONS, {
    owner: fence.owner === NO_OWNER ? undefined : fence.owner,
    vehicleId: vehicles?.length === 1 && !tags ? vehicles[0] : undefined,
    area: fence.rule === 'keep-in' ? undefined : fence.shape.box,
    fromMs: lookBack.fromMs - LEAD_MS,
    toMs: lookBack.toMs,
    after,
    limit: POSITIONS_PER_SEARCH,
  });
  const byVehicle = new Map<string, Range[]>();
  for (const { item } of matches) {
    const { vehicleId } = item;
    if (
      ![profileOf(item), catalogue.profileOf(vehicleId)].some((profile) =>
        fence.appliesTo(vehicleId, profile),
      )
    )
      continue;
    const timeMs = timeOf(item);
    if (!byVehicle.get(vehicleId)?.push([timeMs, timeMs])) byVehicle.set(vehicleId, [[timeMs, timeMs]]);
  }
  const changes = [...byVehicle].map(([vehicleId, times]): RowChange => {
    const ranges = joinRanges(times);
    const partition = partitionOf(vehicleId, log.partitionCount('positions'));
    const task: Task = { vehicleId, ranges, receivedAtMs: 0, dueAtMs: 0, lookBack };
    return {
      table: LOOK_BACK_TASKS_TABLE,
      key: taskKey(partition, key, isoTime(ranges[0][0]), vehicleId),
      value: JSON.stringify(task),
    };
  });
  const next = matches[POSITIONS_PER_SEARCH - 1]?.key;
  if (!next) changes.push(await noteLookedBack(store, fence, lookBack));
  const rest = next ? JSON.stringify({ ...lookBack, after: next } satisfies Search) : null;
  await store.write([...changes, { table: LOOK_BACKS_TABLE, key, value: rest, expected: value }]);
}
