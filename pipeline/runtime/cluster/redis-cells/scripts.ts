import { MAX_GATHERED_LENGTH } from '../../../vehicles/last-position.ts';

// Each script takes three keys: a hash of records, the ids scored by cell, and the ids alone, for paging.
// record.ts says what a record holds.

/** How long a worker may stay frozen and still not bring an erased vehicle back. */
const TOMBSTONE_SECONDS = 86_400;

const PRELUDE = `
local records, cells, ids = KEYS[1], KEYS[2], KEYS[3]

local function stampOf(record)
  local time, receivedAt, tie, cell = string.match(record, '^(%S+) (%S+) (%S+) (%S+)')
  return tonumber(time), tonumber(receivedAt), tonumber(tie), cell
end

local function tombstoneOf(id)
  return records .. ':erased:' .. redis.sha1hex(id)
end

local function addRecords(reply, members)
  for _, id in ipairs(members) do
    reply[#reply + 1] = id
    reply[#reply + 1] = redis.call('HGET', records, id)
  end
  return reply
end
`;

/** Arguments: an id, a first line and attribute lines, for each position. A vehicle's are side by side. */
const placeVehicles = `${PRELUDE}
local function supersedes(time, receivedAt, tie, heldTime, heldReceivedAt, heldTie)
  if time > heldTime then return time <= receivedAt or receivedAt >= heldReceivedAt end
  if time == heldTime then return tie > heldTie or (tie == heldTie and receivedAt >= heldReceivedAt) end
  return time >= heldReceivedAt and (receivedAt > heldReceivedAt or time == receivedAt)
end

local function merge(held, change)
  if change == '' or change == held then return held end
  local isChanged, newer, lines = {}, {}, {}
  for line, name, value in string.gmatch(change, '(([^\\t]*)\\t([^\\n]*)\\n)') do
    isChanged[name] = true
    if value ~= 'null' then newer[#newer + 1] = line end
  end
  for line, name in string.gmatch(held, '(([^\\t]*)\\t[^\\n]*\\n)') do
    if not isChanged[name] then lines[#lines + 1] = line end
  end
  local merged = table.concat(lines) .. table.concat(newer)
  if #merged <= ${MAX_GATHERED_LENGTH} then return merged end
  return string.sub(merged, string.find(merged, '\\n', #merged - ${MAX_GATHERED_LENGTH}, true) + 1)
end

local index = 1
while index <= #ARGV do
  local id = ARGV[index]
  local held = redis.call('HGET', records, id)
  local attributes, erasedUpTo, line = '', -1, nil
  local heldTime, heldReceivedAt, heldTie, heldCell, cell
  if held then
    heldTime, heldReceivedAt, heldTie, heldCell = stampOf(held)
    attributes = string.sub(held, string.find(held, '\\n', 1, true) + 1)
  else
    erasedUpTo = tonumber(redis.call('GET', tombstoneOf(id)) or -1)
  end
  while ARGV[index] == id do
    local time, receivedAt, tie, newCell = stampOf(ARGV[index + 1])
    if receivedAt > erasedUpTo
      and (not heldTime or supersedes(time, receivedAt, tie, heldTime, heldReceivedAt, heldTie)) then
      heldTime, heldReceivedAt, heldTie, cell, line = time, receivedAt, tie, newCell, ARGV[index + 1]
      attributes = merge(attributes, ARGV[index + 2])
    end
    index = index + 3
  end
  if line then
    redis.call('HSET', records, id, line .. attributes)
    if cell ~= heldCell then redis.call('ZADD', cells, cell, id) end
    if not held then redis.call('ZADD', ids, 0, id) end
  end
end
`;

/** The first tombstone stays: an erasure that is delivered again must let the positions behind it back in. */
const removeVehicle = `${PRELUDE}
local id = ARGV[1]
local receivedAt = string.match(redis.call('HGET', records, id) or '', '^%S+ (%S+)') or '-1'
redis.call('SET', tombstoneOf(id), receivedAt, 'EX', ${TOMBSTONE_SECONDS}, 'NX')
redis.call('HDEL', records, id)
redis.call('ZREM', cells, id)
redis.call('ZREM', ids, id)
`;

/**
 * Arguments: how many key ranges to read, the most vehicles to read, then the ranges, the rest of which are
 * only counted. Answers with every range's count, and with ids and records unless they are too many.
 */
const readCells = `${PRELUDE}
local toRead, limit = tonumber(ARGV[1]), tonumber(ARGV[2])
local counts, reply, total = {}, {}, 0
for range = 1, #ARGV / 2 - 1 do
  counts[range] = redis.call('ZCOUNT', cells, ARGV[2 * range + 1], ARGV[2 * range + 2])
  if range <= toRead then total = total + counts[range] end
end
if total > limit then return { counts } end
for range = 1, toRead do
  addRecords(reply, redis.call('ZRANGEBYSCORE', cells, ARGV[2 * range + 1], ARGV[2 * range + 2]))
end
return { counts, reply }
`;

/** Arguments: the id to start after, and a limit. Answers with ids and records. */
const readIds = `${PRELUDE}
return addRecords({}, redis.call('ZRANGEBYLEX', ids, '(' .. ARGV[1], '+', 'LIMIT', 0, ARGV[2]))
`;

export const CELL_SCRIPTS = { placeVehicles, removeVehicle, readCells, readIds };

/** What ioredis makes of them. It spreads an array into arguments. */
export interface CellCommands {
  placeVehicles(keys: string[], positions: string[]): Promise<null>;
  removeVehicle(keys: string[], vehicleId: string): Promise<null>;
  readCells(keys: string[], toRead: number, limit: number, ranges: number[]): Promise<[number[], string[]?]>;
  readIds(keys: string[], afterId: string, limit: number): Promise<string[]>;
}
