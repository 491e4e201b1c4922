// The changelog's bookkeeping is in Redis, so that it is changed, lost and rolled back together with the data.
//
// A source is a hash of data, named by its key without the prefix: `rows:TABLE`, or `state:PART:PARTITION:WORKER`.
// A unit is what must be copied at one instant: a table, or the three sources of a partition, named by its `head`.
//
// - `changelog:head` is a hash. `offset` and `number` say how much of the topic Redis holds. `epoch` changes whenever
//   Redis is restored, and is absent meanwhile. `holder` and `until` are the lease. `takes` and `acked` count rounds.
// - `changelog:changed:SOURCE` is the set of its fields that have changed, and `changelog:due` is a sorted set of such
//   units, by the time of their first change, or 0 if they cannot wait.
// - `changelog:taken:SOURCE`, `changelog:units` and `changelog:rounds` are the fields, units and ids of the rounds that
//   are not known to be in Kafka. The next round takes them again.
// - `changelog:backlog` is a set of `SOURCE/FIELD` that are to be copied although they have not changed.

/** What a script fails with if Redis is not in the epoch that the caller knows. It has then changed nothing. */
export const WRONG_EPOCH = 'WRONGEPOCH';
export const LEASE_MS = 3000;

/** Copying a busy partition's rows at every commit would cost more than judging them. So it waits, by its size. */
const WAIT_MS = { least: 1000, perField: 5, most: 300_000 };
/** Redis does nothing else while a unit is read, so a commit that brings one to this size waits until it is copied. */
export const MAX_WAITING_FIELDS = 100_000;
/** A round takes no further unit that can wait once it has this many fields. */
const FIELDS_PER_ROUND = 5000;

/** Every script takes the prefix, and the epoch or the lease that it relies on, as its last arguments. */
const PRELUDE = `
local token = table.remove(ARGV)
local prefix = table.remove(ARGV)
local log = prefix .. 'changelog:'
local logHead = log .. 'head'
local function nowMs()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end`;

/** Starts a script that reads or changes data. It calls `noteFields` for what it changes, and then `noteUnit`. */
export const IN_EPOCH = `${PRELUDE}
if redis.call('HGET', logHead, 'epoch') ~= token then return redis.error_reply('${WRONG_EPOCH} Redis may have lost data') end
local function noteFields(key, fields)
  local changed, count = log .. 'changed:' .. string.sub(key, #prefix + 1), #fields
  for first = 1, count, 2000 do redis.call('SADD', changed, unpack(fields, first, math.min(first + 1999, count))) end
end
local function noteUnit(key, isUrgent)
  redis.call('ZADD', log .. 'due', 'LT', isUrgent and 0 or nowMs(), string.sub(key, #prefix + 1))
end`;

/** Starts a script that needs the lease. What it changes is in Kafka already. */
export const UNDER_LEASE = `${PRELUDE}
if redis.call('HGET', logHead, 'holder') ~= token then
  return redis.error_reply('LEASELOST Redis lost data again, or another process took over its changelog')
end
local function noteFields() end
local function noteUnit() end`;

const LEASE = `
local function isLeased()
  local lease = redis.call('HMGET', logHead, 'holder', 'until')
  local leftMs = (tonumber(lease[2]) or 0) - nowMs()
  -- The new master of a failover may have a slower clock.
  return lease[1] and leftMs > 0 and leftMs <= ${LEASE_MS}
end
local function lease(holder)
  redis.call('HSET', logHead, 'holder', holder, 'until', nowMs() + ${LEASE_MS})
end`;

const SOURCES = `
local function sourcesOf(unit)
  local name = string.match(unit, '^state:head:(.*)')
  return name and {unit, 'state:entries:' .. name, 'state:vehicles:' .. name} or {unit}
end`;

export const CHANGELOG_SCRIPTS = {
  /**
   * Takes a round's id, and whether to hurry the units that could wait. It answers with an outcome and two counts. For
   * a round, the lease is taken, and the answer goes on with the offset, the number, and each source's fields and values.
   */
  changelogTake: `${IN_EPOCH}${LEASE}${SOURCES}
local head = redis.call('HMGET', logHead, 'takes', 'acked', 'offset', 'number')
local takes, acked = tonumber(head[1]) or 0, tonumber(head[2]) or 0
if isLeased() then return {'busy', takes, acked} end

if redis.call('EXISTS', log .. 'backlog') == 1 then
  -- A full Redis refuses only a script's first write, which must not be the one that removes these.
  redis.call('HSET', logHead, 'takes', takes)
  local sources = {}
  for _, name in ipairs(redis.call('SPOP', log .. 'backlog', ${FIELDS_PER_ROUND})) do
    local source, field = string.match(name, '^([^/]*)/(.*)')
    sources[source] = sources[source] or {}
    table.insert(sources[source], field)
  end
  for source, fields in pairs(sources) do
    noteFields(prefix .. source, fields)
    noteUnit(prefix .. string.gsub(source, '^state:%a+', 'state:head'), true)
  end
end

local due, room, now = redis.call('ZRANGE', log .. 'due', 0, -1, 'WITHSCORES'), ${FIELDS_PER_ROUND}, nowMs()
for i = 1, #due, 2 do
  local count, sinceMs = 0, tonumber(due[i + 1])
  for _, source in ipairs(sourcesOf(due[i])) do count = count + redis.call('SCARD', log .. 'changed:' .. source) end
  local waitMs = math.min(math.max(count * ${WAIT_MS.perField}, ${WAIT_MS.least}), ${WAIT_MS.most})
  if count >= ${MAX_WAITING_FIELDS} then waitMs = 0 end
  if sinceMs == 0 or (room > 0 and (ARGV[2] == 'hurry' or math.abs(now - sinceMs) >= waitMs)) then
    room = room - count
    redis.call('SADD', log .. 'units', due[i])
  end
end
local units = redis.call('SMEMBERS', log .. 'units')
if #units == 0 then return {'idle', takes, acked} end

lease(ARGV[1])
redis.call('HSET', logHead, 'takes', takes + 1)
redis.call('SADD', log .. 'rounds', ARGV[1])
local parts = {}
for _, unit in ipairs(units) do
  redis.call('ZREM', log .. 'due', unit)
  for _, source in ipairs(sourcesOf(unit)) do
    local changed, taken = log .. 'changed:' .. source, log .. 'taken:' .. source
    if redis.call('EXISTS', taken) == 0 and redis.call('EXISTS', changed) == 1 then redis.call('RENAME', changed, taken)
    else redis.call('SUNIONSTORE', taken, taken, changed) end
    redis.call('UNLINK', changed)
    local fields = redis.call('SMEMBERS', taken)
    local hash = prefix .. (string.match(source, '^state:vehicles:') and 'vehicle:rows' or source)
    for first = 1, #fields, 1000 do
      local some = {unpack(fields, first, math.min(first + 999, #fields))}
      parts[#parts + 1] = {source, some, redis.call('HMGET', hash, unpack(some))}
    end
  end
end
return {'round', takes + 1, acked, tonumber(head[3]), tonumber(head[4]), parts}`,

  /** Takes the topic's end and the round's number. It answers whether there is a backlog. */
  changelogAck: `${UNDER_LEASE}${SOURCES}
redis.call('HSET', logHead, 'offset', ARGV[1], 'number', ARGV[2], 'acked', redis.call('HGET', logHead, 'takes'))
for _, unit in ipairs(redis.call('SMEMBERS', log .. 'units')) do
  for _, source in ipairs(sourcesOf(unit)) do redis.call('UNLINK', log .. 'taken:' .. source) end
end
redis.call('UNLINK', log .. 'units', log .. 'rounds')
return redis.call('EXISTS', log .. 'backlog')`,

  changelogLease: `${PRELUDE}${LEASE}
if isLeased() then return 0 end
lease(token)
return 1`,

  changelogRenew: `${UNDER_LEASE}${LEASE}
lease(token)`,

  changelogRelease: `${UNDER_LEASE}
redis.call('HDEL', logHead, 'holder')`,

  changelogPlace: `${UNDER_LEASE}
local head = redis.call('HMGET', logHead, 'offset', 'number')
return {tonumber(head[1]) or -1, tonumber(head[2]) or 0, redis.call('SMEMBERS', log .. 'rounds')}`,

  /** Shuts every process out until `changelogOpen`. */
  changelogShut: `${UNDER_LEASE}
redis.call('HDEL', logHead, 'epoch')`,

  /** Takes the offset and the number that Redis has reached. It answers with the epoch. */
  changelogOpen: `${UNDER_LEASE}
redis.call('HSET', logHead, 'offset', ARGV[1], 'number', ARGV[2])
redis.call('HSETNX', logHead, 'epoch', token)
return redis.call('HGET', logHead, 'epoch')`,

  changelogPostpone: `${UNDER_LEASE}
redis.call('SADD', log .. 'backlog', unpack(ARGV))`,
};
