import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { redisKey } from '../redis-connection.ts';

/**
 * - `rows` is a hash of every vehicle's row.
 * - `cells` is Redis's geohash index of those that have a place, and `polar` holds the rest of those, by latitude.
 * - `ids` is a sorted set of those that have anything to show, for paging.
 */
export type VehicleKeys = [rows: string, cells: string, polar: string, ids: string];

export function vehicleKeys(settings: ClusterSettings): VehicleKeys {
  return ['rows', 'cells', 'polar', 'ids'].map((part) => redisKey(settings, 'vehicle', part)) as VehicleKeys;
}

const PRELUDE = `
local rows, cells, polar, ids = unpack(KEYS)
local function addRows(reply, members)
  for first = 1, #members, 1000 do
    local last = math.min(first + 999, #members)
    for place, row in ipairs(redis.call('HMGET', rows, unpack(members, first, last))) do
      reply[#reply + 1] = members[first + place - 1]
      reply[#reply + 1] = row
    end
  end
  return reply
end`;

// Each script answers with ids and rows in turn, all read at one instant.
export const CELL_SCRIPTS = {
  /**
   * Takes a longitude, a latitude, a first and a last radius in metres, and how many vehicles are wanted. It doubles the
   * radius until that many are within it. It also answers with the distance within which it has left none out.
   */
  readNearest: `${PRELUDE}
local radius, lastRadius, wanted = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
while true do
  radius = math.min(radius, lastRadius)
  local members = redis.call('GEOSEARCH', cells, 'FROMLONLAT', ARGV[1], ARGV[2], 'BYRADIUS', radius, 'm', 'ASC', 'COUNT', wanted)
  if #members == wanted then return {-1, addRows({}, members)} end
  if radius == lastRadius then return {radius, addRows({}, members)} end
  radius = 2 * radius
end`,

  /**
   * Takes how many ranges of scores to read, the most vehicles to read, and then the ranges. Ranges past that number
   * are only counted. It answers with every range's count, and with the vehicles unless they are too many.
   */
  readCells: `${PRELUDE}
local toRead, limit = tonumber(ARGV[1]), tonumber(ARGV[2])
local counts, reply, total = {}, {}, 0
for range = 1, #ARGV / 2 - 1 do
  counts[range] = redis.call('ZCOUNT', cells, ARGV[2 * range + 1], ARGV[2 * range + 2])
  if range <= toRead then total = total + counts[range] end
end
if total > limit then return {counts} end
for range = 1, toRead do
  addRows(reply, redis.call('ZRANGEBYSCORE', cells, ARGV[2 * range + 1], ARGV[2 * range + 2]))
end
return {counts, reply}`,

  /** Takes the lowest and the highest latitude. */
  readPolar: `${PRELUDE}
return addRows({}, redis.call('ZRANGEBYSCORE', polar, ARGV[1], ARGV[2]))`,

  /** Takes the id to start after, and a limit. */
  readIds: `${PRELUDE}
return addRows({}, redis.call('ZRANGEBYLEX', ids, '(' .. ARGV[1], '+', 'LIMIT', 0, ARGV[2]))`,
};
