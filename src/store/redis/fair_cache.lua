-- The cache of `fair_cache.rs`, in Redis: expiring items in a space that callers share fairly.
--
-- The script touches only the keys that it is given, as Redis Cluster demands. The first five are the index. Each of the
-- others holds one item's value, and ends in the item's id, which is CALLER:NAME. Times are in microseconds, by Redis's
-- clock.

local records = KEYS[1] -- hash: for each id, LAST_USE:DEADLINE:BYTES
local uses = KEYS[2] -- sorted set, by spelling: CALLER:LAST_USE:NAME
local expiries = KEYS[3] -- sorted set: ids, by expiry
local holders = KEYS[4] -- sorted set: callers, by the bytes they hold; and SUM, by the negated sum of those
local callers = KEYS[5] -- sorted set: callers, by last use
local INDEX = { records, uses, expiries, holders, callers }
local FIRST_ITEM = #INDEX + 1

local operation, caller = ARGV[1], ARGV[2]
local capacity, idle, lifetime = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local FIRST_ARGUMENT = 6 -- the first that is the operation's own

local SUM = '*'
local MOST_SHARES = 8 -- as in `fair_cache.rs`
local LATEST_ITEMS = 2 -- likewise
local OVERHEAD = 500 -- about what Redis spends on an item beside its value
local BATCH = 500 -- so that no call holds Redis for long

local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]

-- The ids of items that have left the index while their values stay. Their keys were not given to this call, so the
-- client passes them to `unlink`. If it fails to, the values still expire, and nothing reads them.
local evicted = {}

local function id_of(key)
  return key:match('%w+:%w+$')
end

local function read_record(id)
  local record = redis.call('HGET', records, id)
  if record then
    local used, deadline, bytes = record:match('^(%d+):(%d+):(%d+)$')
    return { used = tonumber(used), deadline = tonumber(deadline), bytes = tonumber(bytes) }
  end
end

local function use_of(id, used)
  return (id:gsub(':', string.format(':%016.0f:', used)))
end

-- The ids of up to `count` of an owner's items, the one used longest ago first, or else the latest.
local function items_of(owner, count, is_latest_first)
  local low, high = '(' .. owner .. ':', '(' .. owner .. ';'
  local ids = is_latest_first and redis.call('ZREVRANGEBYLEX', uses, high, low, 'LIMIT', 0, count)
    or redis.call('ZRANGEBYLEX', uses, low, high, 'LIMIT', 0, count)
  for at, use in ipairs(ids) do
    ids[at] = use:gsub(':%d+:', ':')
  end
  return ids
end

local function held_by(owner)
  return math.abs(tonumber(redis.call('ZSCORE', holders, owner) or 0))
end

local function add_bytes(owner, bytes)
  redis.call('ZINCRBY', holders, -bytes, SUM)
  if tonumber(redis.call('ZINCRBY', holders, bytes, owner)) <= 0 then
    redis.call('ZREM', holders, owner)
    redis.call('ZREM', callers, owner)
  end
end

local function forget(id)
  local record = read_record(id)
  if record then
    redis.call('HDEL', records, id)
    redis.call('ZREM', uses, use_of(id, record.used))
    redis.call('ZREM', expiries, id)
    add_bytes(id:match('^%w+'), -record.bytes)
  end
end

local function evict(id)
  forget(id)
  evicted[#evicted + 1] = id
end

-- Counts as a use of the item. Returns its size, or false if it is gone.
local function touch(key, new_record)
  local id = id_of(key)
  local record = new_record or read_record(id)
  local expiry = record and math.min(now + idle, record.deadline)
  if not record or redis.call('PEXPIREAT', key, math.ceil(expiry / 1000)) == 0 then
    return false
  end
  redis.call('HSET', records, id, string.format('%.0f:%.0f:%.0f', now, record.deadline, record.bytes))
  redis.call('ZREM', uses, use_of(id, record.used))
  redis.call('ZADD', uses, 0, use_of(id, now))
  redis.call('ZADD', expiries, expiry, id)
  redis.call('ZADD', callers, now, caller)
  return record.bytes
end

-- What an owner holds beyond its allowance.
local function excess(owner)
  local count = redis.call('ZCARD', callers) + (held_by(caller) > 0 and 0 or 1)
  local share = math.floor(capacity / math.min(count, MOST_SHARES))
  local latest = 0
  for _, id in ipairs(items_of(owner, LATEST_ITEMS, true)) do
    latest = latest + read_record(id).bytes
  end
  return math.max(0, held_by(owner) - math.max(share, math.min(latest, math.floor(capacity / 2))))
end

-- The few callers who hold more than the smallest share, the largest first.
local function large_holders()
  return redis.call('ZREVRANGEBYSCORE', holders, '+inf', math.floor(capacity / MOST_SHARES) + 1)
end

-- The largest item that the caller may add: half of the space, or else all that the others' allowances leave.
local function room()
  local allowed_to_others = held_by(SUM) - held_by(caller)
  for _, owner in ipairs(large_holders()) do
    if owner ~= caller then
      allowed_to_others = allowed_to_others - excess(owner)
    end
  end
  return math.max(capacity - allowed_to_others, math.floor(capacity / 2))
end

-- The caller keeps the `spared` items that it used last.
local function next_giver(spared)
  for _, owner in ipairs(large_holders()) do
    if excess(owner) > 0 and (owner ~= caller or #items_of(caller, spared + 1) > spared) then
      return owner
    end
  end
  -- Quiet callers make room only for what is within the caller's allowance.
  if held_by(SUM) - excess(caller) <= capacity then
    return nil
  end
  for _, owner in ipairs(redis.call('ZRANGE', callers, 0, 1)) do
    if owner ~= caller then
      return owner
    end
  end
end

local operations = {}

-- Takes the bytes that must fit, then a value for each item. A key after those is an item to spare.
function operations.put()
  -- Redis holds a script to `maxmemory` only at its first write, so that must be one that it can refuse.
  redis.call('ZINCRBY', holders, 0, SUM)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, BATCH)) do
    forget(id)
  end
  if tonumber(ARGV[FIRST_ARGUMENT]) > room() then
    return false
  end
  local count = #ARGV - FIRST_ARGUMENT
  local origin = KEYS[FIRST_ITEM + count]
  local spared = count + (origin and touch(origin) and 1 or 0)
  for at = 1, count do
    local key, value = KEYS[FIRST_ITEM + at - 1], ARGV[FIRST_ARGUMENT + at]
    forget(id_of(key))
    redis.call('SET', key, value)
    add_bytes(caller, touch(key, { used = now, deadline = now + lifetime, bytes = #value + OVERHEAD }))
  end
  while held_by(SUM) > capacity do
    local giver = next_giver(spared)
    if not giver then
      break
    end
    evict(items_of(giver, 1)[1])
  end
  return true
end

-- Gives the size of the one item.
function operations.touch()
  return touch(KEYS[FIRST_ITEM])
end

-- Gives the value of each item.
function operations.get()
  local values = {}
  for at = FIRST_ITEM, #KEYS do
    values[#values + 1] = touch(KEYS[at]) and redis.call('GET', KEYS[at])
  end
  return values
end

-- Gives whether it must run again.
function operations.purge()
  for _, id in ipairs(items_of(caller, BATCH)) do
    evict(id)
  end
  return held_by(caller) > 0
end

-- Frees the values of evicted items, but for any that have been put again since.
function operations.unlink()
  for at = FIRST_ITEM, #KEYS do
    if not read_record(id_of(KEYS[at])) then
      redis.call('UNLINK', KEYS[at])
    end
  end
  return true
end

-- If Redis has evicted a key of the index, the rest no longer adds up, and the cache starts anew.
local present = redis.call('EXISTS', unpack(INDEX))
if present > 0 and present < #INDEX then
  redis.call('UNLINK', unpack(INDEX))
end

local result = operations[operation]()

for _, key in ipairs(INDEX) do
  if redis.call('EXISTS', records) == 0 then
    redis.call('UNLINK', key)
  elseif redis.call('PTTL', key) < lifetime / 1000 then
    -- Another replica may keep its items for longer, so an expiry is never brought forward.
    redis.call('PEXPIRE', key, math.max(1, math.ceil(lifetime / 1000)))
  end
end
return { result, evicted }
