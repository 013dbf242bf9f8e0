-- The shelves of `shelves.rs`, in Redis: expiring items in a space that callers share fairly. Under `prefix`:
--
--   item:CALLER:NAME  hash        value, deadline (the absolute one) and slot
--   shelf:CALLER      sorted set  the caller's slots, by last use
--   expiries          sorted set  all slots, by expiry
--   holders           sorted set  callers, by the bytes they hold, and the negated sum of those
--
-- A slot is CALLER:NAME:BYTES, so the books can be settled after Redis has expired the item. Every key expires, and
-- the books right themselves if Redis evicts one. Times are in microseconds, by Redis's clock.

local operation, prefix, caller = ARGV[1], ARGV[2], ARGV[3]
local capacity, idle, lifetime = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local FIRST = 7 -- the first argument that is the operation's own
local SUM = '*'
local SWEPT = 500 -- so that no call holds Redis for long

local expiries, holders = prefix .. 'expiries', prefix .. 'holders'
local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]

local function shelf(owner)
  return prefix .. 'shelf:' .. owner
end

local function item(owner, name)
  return prefix .. 'item:' .. owner .. ':' .. name
end

local function held(owner)
  return math.abs(tonumber(redis.call('ZSCORE', holders, owner) or 0))
end

local function book(owner, bytes)
  local before = held(owner)
  local after = math.max(0, before + bytes)
  if after > 0 then
    redis.call('ZADD', holders, after, owner)
  else
    redis.call('ZREM', holders, owner)
  end
  redis.call('ZINCRBY', holders, before - after, SUM)
end

local function forget(slot)
  local owner, name, bytes = slot:match('^(%w+):(%w+):(%d+)$')
  if redis.call('HGET', item(owner, name), 'slot') == slot then
    redis.call('UNLINK', item(owner, name))
  end
  redis.call('ZREM', expiries, slot)
  if redis.call('ZREM', shelf(owner), slot) == 1 then
    book(owner, -tonumber(bytes))
  end
  if redis.call('EXISTS', shelf(owner)) == 0 then
    book(owner, -held(owner))
  end
end

-- Counts as a use of the item. Returns its size, or false if it is gone.
local function touch(name, is_new)
  local deadline, slot = unpack(redis.call('HMGET', item(caller, name), 'deadline', 'slot'))
  -- Were an item to outlive its place on the shelf, a purge would miss it.
  if not slot or not (is_new or redis.call('ZSCORE', shelf(caller), slot)) then
    return false
  end
  local bytes, expiry = tonumber(slot:match('%d+$')), math.min(now + idle, tonumber(deadline))
  redis.call('PEXPIREAT', item(caller, name), math.ceil(expiry / 1000))
  redis.call('ZADD', expiries, expiry, slot)
  if redis.call('ZADD', shelf(caller), now, slot) == 1 then
    book(caller, bytes)
  end
  return bytes
end

local function equal_share()
  local others = redis.call('ZCOUNT', holders, '(0', '+inf') - (held(caller) > 0 and 1 or 0)
  return math.floor(capacity / (others + 1))
end

-- Whether the caller can have this much without taking from anyone's equal share.
local function has_room(bytes)
  local share, room = equal_share(), capacity - held(SUM) + held(caller)
  if bytes <= math.max(share, room) then
    return true
  end
  for _, owner in ipairs(redis.call('ZRANGEBYSCORE', holders, share + 1, '+inf')) do
    room = room + (owner == caller and 0 or held(owner) - share)
  end
  return bytes <= room
end

-- Whoever holds most, of those who can give. The caller keeps the `spared` items that it used last.
local function giver(spared)
  for _, owner in ipairs(redis.call('ZREVRANGEBYSCORE', holders, '+inf', '(0', 'LIMIT', 0, 2)) do
    if owner == caller then
      if redis.call('ZCARD', shelf(owner)) > spared then
        return owner
      end
    elseif held(owner) > equal_share() then
      return owner
    end
  end
end

local function make_room(spared)
  while held(SUM) > capacity do
    local owner = giver(spared)
    if not owner then
      return
    end
    local slot = redis.call('ZRANGE', shelf(owner), 0, 0)[1]
    if slot then
      forget(slot)
    else
      book(owner, -held(owner))
    end
  end
end

local operations = {}

-- Takes the bytes that must fit, the name of an item to spare, then each item's name, size and value.
function operations.put()
  -- Redis holds a script to `maxmemory` only at its first write, so that must be one that it can refuse.
  redis.call('ZINCRBY', holders, 0, SUM)
  for _, slot in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, SWEPT)) do
    forget(slot)
  end
  if not has_room(tonumber(ARGV[FIRST])) then
    return false
  end
  local spared = touch(ARGV[FIRST + 1]) and 1 or 0
  for at = FIRST + 2, #ARGV, 3 do
    local name = ARGV[at]
    local old, slot = redis.call('HGET', item(caller, name), 'slot'), caller .. ':' .. name .. ':' .. ARGV[at + 1]
    if old and old ~= slot then
      forget(old)
    end
    redis.call('HSET', item(caller, name), 'value', ARGV[at + 2], 'deadline', now + lifetime, 'slot', slot)
    touch(name, true)
    spared = spared + 1
  end
  make_room(spared)
  return true
end

-- Takes a name, and gives the item's size.
function operations.touch()
  return touch(ARGV[FIRST])
end

-- Takes names, and gives their values.
function operations.get()
  local values = {}
  for at = FIRST, #ARGV do
    values[#values + 1] = touch(ARGV[at]) and redis.call('HGET', item(caller, ARGV[at]), 'value')
  end
  return values
end

-- Gives whether it must run again.
function operations.purge()
  for _, slot in ipairs(redis.call('ZRANGE', shelf(caller), 0, SWEPT - 1)) do
    forget(slot)
  end
  return redis.call('EXISTS', shelf(caller))
end

local result = operations[operation]()
for _, key in ipairs({ shelf(caller), expiries, holders }) do
  -- Another replica may keep its items for longer.
  if redis.call('PTTL', key) < lifetime / 1000 then
    redis.call('PEXPIRE', key, math.ceil(lifetime / 1000))
  end
end
return result
