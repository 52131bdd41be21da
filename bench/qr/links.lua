-- Asks for a different 70-character link each time, as links.js makes them.
local index = 0
local prefix = "/?text=https%3A%2F%2Fexample.com%2Ftickets%2Fcheckin%3Fevent%3Dspring-gala%26seat%3Dr"

function request()
  index = index + 1
  local seat = string.format("%x", index)
  return wrk.format("GET", prefix .. string.rep("a", 9 - #seat) .. seat .. "x")
end
