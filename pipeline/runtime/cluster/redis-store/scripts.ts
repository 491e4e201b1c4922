import { TRANSIENT_TABLES } from '../../../ports/store.ts';
import { IN_EPOCH, MAX_WAITING_FIELDS, UNDER_LEASE } from '../changelog/scripts.ts';

// A worker's partition has three keys.
// - `head` is a hash: the claim that holds it, the number of its last commit, the input offset and the outbox.
//   A commit must present that claim and that number, so neither a replaced worker nor a Redis that has lost a commit goes unnoticed.
// - `entries` is a hash of its state.
// - `vehicles` is the set of its vehicles' ids. Their rows are in one hash for all partitions, so that a search can read any.

/** A claim is left out, so a restored partition has none. */
export const LOGGED_HEAD_FIELDS = ['offset', 'log', 'mark', 'outbox'];

/**
 * Rows come as four arguments each: where the table's keys are in KEYS, the key, the value and what is expected.
 * It tells whether the changelog has anything to copy.
 */
const CHANGE_ROWS = `
local isTransient = {${TRANSIENT_TABLES.map((table) => `[prefix .. 'rows:${table}'] = true`)}}
local function changeRows(first)
  local changed = {}
  for i = first, #ARGV, 4 do
    local at, key, value = tonumber(ARGV[i]), ARGV[i + 1], ARGV[i + 2]
    local isChanged = true
    if value == '-' then
      isChanged = redis.call('HDEL', KEYS[at], key) == 1
      redis.call('ZREM', KEYS[at + 1], key)
    elseif redis.call('HSET', KEYS[at], key, string.sub(value, 2)) == 1 then
      redis.call('ZADD', KEYS[at + 1], 0, key)
    end
    if isChanged and not isTransient[KEYS[at]] then
      changed[at] = changed[at] or {}
      table.insert(changed[at], key)
    end
  end
  for at, keys in pairs(changed) do
    noteFields(KEYS[at], keys)
    noteUnit(KEYS[at], true)
  end
  return next(changed) ~= nil
end`;

/** Reads the lists of `stateArguments`, from `at`. Lua passes at most 8,000 values to a call, so long lists go in parts. */
const CHANGE_STATE = `
local entries, members, rows, cells, polar, ids = unpack(KEYS, 2, 7)
local hasErased = false
local function nextList()
  local first = at + 1
  at = first + tonumber(ARGV[at])
  return first, at - 1
end
local function noteList(key, first, last, step)
  local fields, count, args = {}, 0, ARGV
  for i = first, last, step do
    count = count + 1
    fields[count] = args[i]
  end
  noteFields(key, fields)
end

local first, last = nextList()
noteList(entries, first, last, 2)
for i = first, last, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', entries, ARGV[i]) else redis.call('HSET', entries, ARGV[i], ARGV[i + 1]) end
end

first, last = nextList()
noteList(members, first, last, 2)
for i = first, last, 2000 do redis.call('HSET', rows, unpack(ARGV, i, math.min(i + 1999, last))) end

first, last = nextList()
for i = first, last, 600 do
  local partLast = math.min(i + 599, last)
  if redis.call('GEOADD', cells, unpack(ARGV, i, partLast)) > 0 then
    local added, scored = {}, {}
    for id = i + 2, partLast, 3 do
      added[#added + 1] = ARGV[id]
      scored[#scored + 1] = '0'
      scored[#scored + 1] = ARGV[id]
    end
    redis.call('SADD', members, unpack(added))
    redis.call('ZADD', ids, unpack(scored))
    redis.call('ZREM', polar, unpack(added))
  end
end

first, last = nextList()
noteList(members, first, last, 3)
for i = first, last, 3 do
  local id, row, where = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  if row == '' then redis.call('HDEL', rows, id) else redis.call('HSET', rows, id, row) end
  redis.call(row == '' and 'SREM' or 'SADD', members, id)
  hasErased = hasErased or row == ''
  redis.call('ZREM', cells, id)
  if tonumber(where) then redis.call('ZADD', polar, where, id) else redis.call('ZREM', polar, id) end
  if where == 'hidden' then redis.call('ZREM', ids, id) else redis.call('ZADD', ids, 0, id) end
end`;

export const STORE_SCRIPTS = {
  storeClaim: `${IN_EPOCH}
redis.call('HSET', KEYS[1], 'claim', ARGV[1], 'commit', 0)
return redis.call('HMGET', KEYS[1], 'offset', 'log', 'outbox', 'mark')`,

  // Answers 0 if it is refused, 1 if it is done, and 2 if the changelog must catch up before the next.
  // A full Redis refuses a script only at its first write that takes memory, so that one comes before all others.
  storeCommit: `${IN_EPOCH}${CHANGE_ROWS}
    local head = redis.call('HMGET', KEYS[1], 'claim', 'commit')
    if head[1] ~= ARGV[1] or head[2] ~= ARGV[2] then return 0 end
    redis.call('HSET', KEYS[1], 'commit', ARGV[3], 'offset', ARGV[4], 'log', ARGV[5], 'outbox', ARGV[6], 'mark', ARGV[7])
    local at = 9
${CHANGE_STATE}
    noteFields(KEYS[1], {'${LOGGED_HEAD_FIELDS.join("', '")}'})
    -- Rows are copied at once, and the state that they came from must go with them.
    noteUnit(KEYS[1], changeRows(at) or hasErased or ARGV[8] == 'urgent')
    local waiting = 0
    for _, key in ipairs({entries, members}) do
      waiting = waiting + redis.call('SCARD', log .. 'changed:' .. string.sub(key, #prefix + 1))
    end
    return waiting >= ${MAX_WAITING_FIELDS} and 2 or 1`,

  storeDrain: `${IN_EPOCH}
    local head = redis.call('HMGET', KEYS[1], 'claim', 'commit')
    if head[1] ~= ARGV[1] or head[2] ~= ARGV[2] then return end
    redis.call('HDEL', KEYS[1], 'outbox')
    noteFields(KEYS[1], {'outbox'})
    noteUnit(KEYS[1], false)`,

  /** Answers 0 if it is refused, 1 if it is done, and 2 if the changelog has yet to copy it. */
  storeWrite: `${IN_EPOCH}${CHANGE_ROWS}
    for i = 1, #ARGV, 4 do
      if ARGV[i + 3] ~= '' then
        local held = redis.call('HGET', KEYS[tonumber(ARGV[i])], ARGV[i + 1])
        if (held and '=' .. held or '-') ~= ARGV[i + 3] then return 0 end
      end
    end
    return changeRows(1) and 2 or 1`,

  storeGet: `${IN_EPOCH}
    local values = {}
    for first = 1, #ARGV, 2000 do
      local some = redis.call('HMGET', KEYS[1], unpack(ARGV, first, math.min(first + 1999, #ARGV)))
      for place, value in ipairs(some) do values[first + place - 1] = value end
    end
    return values`,

  storeScan: `${IN_EPOCH}
    local rows = {}
    for i, key in ipairs(redis.call(ARGV[1], KEYS[2], ARGV[2], ARGV[3], 'LIMIT', 0, ARGV[4])) do
      rows[i] = {key, redis.call('HGET', KEYS[1], key)}
    end
    return rows`,

  restoreRows: `${UNDER_LEASE}${CHANGE_ROWS}
    changeRows(1)`,

  restoreState: `${UNDER_LEASE}
    local at = 1
${CHANGE_STATE}`,

  restoreHead: `${UNDER_LEASE}
    redis.call('HSET', KEYS[1], unpack(ARGV))
    redis.call('HDEL', KEYS[1], 'claim')`,
};
