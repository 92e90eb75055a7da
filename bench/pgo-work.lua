-- SPDX-License-Identifier: GPL-2.0-only
-- A mix of calls, tables, strings and sorting. usage: lua pgo-work.lua ROUNDS SEED
local rounds, state = tonumber(arg[1]), tonumber(arg[2])

local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 65536 % limit + 1
end

local function tree(depth)
  if depth == 0 then return { value = random(100) } end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end

local function sum(node)
  return node.value or sum(node.left) + sum(node.right)
end

local function count_words()
  local words, counts, distinct = {}, {}, 0
  for i = 1, 2000 do
    words[i] = string.char(96 + random(26), 96 + random(26)) .. random(9)
  end
  for word in table.concat(words, " "):gmatch("%a+") do
    counts[word] = (counts[word] or 0) + 1
  end
  for _ in pairs(counts) do distinct = distinct + 1 end
  return distinct
end

local function median()
  local numbers = {}
  for i = 1, 1500 do numbers[i] = random(30000) / 7 end
  table.sort(numbers, function(a, b) return a > b end)
  return math.floor(numbers[750])
end

local total = 0
for _ = 1, rounds do
  total = total + sum(tree(11)) + count_words() + median()
end
print(total)
