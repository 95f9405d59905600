--- Keeping what is shown up to date: lists, the preview and the graph.
local M = {}

local DELAY_MS = 200

--- @class claimant.Follower
--- @field session claimant.Session
--- @field topics ('claims'|'evidence')[]
--- @field is_shown fun(): boolean Once it is not, the follower is dropped.
--- @field is_busy? fun(): boolean Whether it should wait.
--- @field update fun(session: claimant.Session, done: function)

--- @type table<string, claimant.Follower>
local followers = {}

--- @param name string It replaces the workspace's follower of that name.
--- @param follower claimant.Follower
function M.follow(name, follower)
  followers[name .. ' ' .. follower.session:workspace()] = follower
end

--- Changes that come close together, or during an update, make one more update.
local function update(key, follower)
  follower.is_due = true
  if follower.is_updating then
    return
  end
  follower.is_updating = true
  vim.defer_fn(function()
    local function done()
      follower.is_updating = false
      if follower.is_due then
        update(key, follower)
      end
    end
    if followers[key] ~= follower or follower.session.client:is_stopped() then
      follower.is_updating = false
    elseif not follower.is_shown() then
      followers[key] = nil
    elseif follower.is_busy and follower.is_busy() then
      done()
    else
      follower.is_due = false
      follower.update(follower.session, done)
    end
  end, DELAY_MS)
end

function M.changed(client, topic)
  for key, follower in pairs(followers) do
    local session = follower.session
    if session.client:is_stopped() and session.client.root_dir == client.root_dir then
      -- After a restart, what was asked of the old server is never answered.
      session.client, follower.is_updating = client, false
    end
    if session.client == client and vim.list_contains(follower.topics, topic) then
      update(key, follower)
    end
  end
end

return M
