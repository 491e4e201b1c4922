import type { Redis } from 'ioredis';

// A worker's partition has four keys. `head` is a hash: the claim that holds it, the number of its last commit,
// the input offset and the outbox. `journal` lists each commit's entries, and `snapshot` what came before those.
// `draft` is the next snapshot. The claim and the number are the token that a commit must present, and that it swaps.

/** Rows come as four arguments each: where the table's keys are in KEYS, the key, the value and what is expected. */
const CHANGE_ROWS = `
local function changeRows(first)
  for i = first, #ARGV, 4 do
    local at, key, value = tonumber(ARGV[i]), ARGV[i + 1], ARGV[i + 2]
    if value == '-' then
      redis.call('HDEL', KEYS[at], key)
      redis.call('ZREM', KEYS[at + 1], key)
    elseif redis.call('HSET', KEYS[at], key, string.sub(value, 2)) == 1 then
      redis.call('ZADD', KEYS[at + 1], 0, key)
    end
  end
end`;

/** ARGV starts with the claim and the snapshot's revision. */
const REQUIRE_REVISION = `
local head = redis.call('HMGET', KEYS[1], 'claim', 'revision')
if head[1] ~= ARGV[1] or head[2] ~= ARGV[2] then return false end`;

const SCRIPTS = {
  storeClaim: `
    redis.call('HSET', KEYS[1], 'claim', ARGV[1], 'revision', ARGV[1], 'commit', 0)
    redis.call('UNLINK', KEYS[4])
    local saved = redis.call('HMGET', KEYS[1], 'offset', 'log', 'outbox')
    return {saved[1], saved[2], saved[3], redis.call('LLEN', KEYS[2]), redis.call('LLEN', KEYS[3])}`,

  // A full Redis refuses a script only at its first write that takes memory, so that one comes before all others.
  storeCommit: `${CHANGE_ROWS}
    local head = redis.call('HMGET', KEYS[1], 'claim', 'commit')
    if head[1] ~= ARGV[1] or head[2] ~= ARGV[2] then return 0 end
    redis.call('HSET', KEYS[1], 'commit', ARGV[3], 'offset', ARGV[4], 'log', ARGV[5], 'outbox', ARGV[6])
    if ARGV[7] ~= '' then redis.call('RPUSH', KEYS[2], ARGV[7]) end
    changeRows(8)
    return 1`,

  storeDrain: `
    local head = redis.call('HMGET', KEYS[1], 'claim', 'commit')
    if head[1] == ARGV[1] and head[2] == ARGV[2] then redis.call('HDEL', KEYS[1], 'outbox') end`,

  storeRead: `${REQUIRE_REVISION}
    local chunks, bytes, at, count = {}, 0, tonumber(ARGV[3]), tonumber(ARGV[4])
    while at < count and bytes < tonumber(ARGV[5]) do
      local some = redis.call('LRANGE', KEYS[2], at, math.min(at + 16, count) - 1)
      if #some == 0 then return false end
      for _, chunk in ipairs(some) do
        chunks[#chunks + 1] = chunk
        bytes = bytes + #chunk
      end
      at = at + #some
    end
    return chunks`,

  storeDraft: `${REQUIRE_REVISION}
    if ARGV[3] == '0' then redis.call('UNLINK', KEYS[2]) end
    if redis.call('LLEN', KEYS[2]) ~= tonumber(ARGV[3]) then return false end
    return redis.call('RPUSH', KEYS[2], ARGV[4])`,

  storeAdoptDraft: `${REQUIRE_REVISION}
    if redis.call('LLEN', KEYS[4]) ~= tonumber(ARGV[4]) or redis.call('LLEN', KEYS[3]) < tonumber(ARGV[5]) then
      return false
    end
    redis.call('HSET', KEYS[1], 'revision', ARGV[3])
    redis.call('UNLINK', KEYS[2])
    if ARGV[4] ~= '0' then redis.call('RENAME', KEYS[4], KEYS[2]) end
    redis.call('LTRIM', KEYS[3], ARGV[5], -1)
    return 1`,

  storeWrite: `${CHANGE_ROWS}
    for i = 1, #ARGV, 4 do
      if ARGV[i + 3] ~= '' then
        local held = redis.call('HGET', KEYS[tonumber(ARGV[i])], ARGV[i + 1])
        if (held and '=' .. held or '-') ~= ARGV[i + 3] then return 0 end
      end
    end
    changeRows(1)
    return 1`,

  storeScan: `
    local rows = {}
    for i, key in ipairs(redis.call(ARGV[1], KEYS[2], ARGV[2], ARGV[3], 'LIMIT', 0, ARGV[4])) do
      rows[i] = {key, redis.call('HGET', KEYS[1], key)}
    end
    return rows`,
};

export type Argument = string | number | Buffer;
type Command = (args: Argument[]) => Promise<unknown>;

/** Runs a script. Strings in its answer come as buffers. */
export type RunScript = <Answer>(
  name: keyof typeof SCRIPTS,
  keys: readonly string[],
  args: readonly Argument[],
) => Promise<Answer>;

export function defineScripts(redis: Redis): RunScript {
  for (const [name, lua] of Object.entries(SCRIPTS)) redis.defineCommand(name, { lua });
  const commands = redis as unknown as Record<string, Command>;
  return async <Answer>(name: string, keys: readonly string[], args: readonly Argument[]): Promise<Answer> =>
    (await commands[`${name}Buffer`]([keys.length, ...keys, ...args])) as Answer;
}
