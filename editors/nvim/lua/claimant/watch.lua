--- What the server last said of claims, pins, flows and the budget, kept for marks, completion and the status line.
local live = require('claimant.live')
local marks = require('claimant.marks')
local requests = require('claimant.requests')

local M = {}

local COUNT_DELAY_MS = 500
local states = {}

function M.known(client)
  states[client.id] = states[client.id]
    or { evidence = {}, pins = {}, flows = {}, marked = {}, claims = {}, turn = 0 }
  return states[client.id]
end

--- @return string[] reasons Why the analysis has stopped.
function M.stopped(client)
  local reasons = {}
  for _, counted in vim.spairs(M.known(client).claims) do
    vim.list_extend(reasons, counted.stopped or {})
  end
  return reasons
end

--- Whether an item is in play: of the current flow, and neither archived nor deleted.
function M.is_current(item, flow)
  local in_flow = not flow or not item.flow or item.flow == flow
  return in_flow and item.state ~= 'archived' and item.state ~= 'deleted'
end

local function count(pins, matches)
  return #vim.tbl_filter(matches, pins)
end

function M.is_active(pin)
  return pin.state == 'active'
end

function M.is_stale(pin)
  return pin.anchor.status ~= 'fresh' and pin.anchor.status ~= 'moved'
end

local function changed()
  vim.api.nvim_exec_autocmds('User', { pattern = 'ClaimantUpdate', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

local function is_left_out(pin)
  return pin.left_out ~= nil
end

--- The server assembles the prompt to count it, so this waits for a pin, a pause, and the count before.
local function count_tokens(client)
  local state = M.known(client)
  state.turn = state.turn + 1
  local turn = state.turn
  if count(state.pins, M.is_active) == 0 then
    state.cost = nil
    return
  end
  vim.defer_fn(function()
    if turn ~= state.turn or state.is_counting or client:is_stopped() then
      return
    end
    state.is_counting = true
    requests.session(client, state.root):try('evidence.list', { active = true, tokens = true }, function(listed)
      state.is_counting = false
      state.cost = listed
        and { tokens = listed.prompt_tokens, budget = listed.budget, left_out = count(listed.evidence, is_left_out) }
      if turn ~= state.turn then
        count_tokens(client)
      end
      changed()
    end)
  end, COUNT_DELAY_MS)
end

local function read_evidence(client)
  requests.send(client, 'claimant/evidence', {}, function(err, result)
    if err then
      return
    end
    local state = M.known(client)
    state.evidence, state.pins = {}, {}
    for _, workspace in ipairs(result.workspaces) do
      state.flow, state.root, state.flows = workspace.flow, workspace.root, workspace.flows or {}
      vim.list_extend(state.evidence, workspace.evidence)
      for _, item in ipairs(workspace.evidence) do
        state.pins[#state.pins + 1] = M.is_current(item, workspace.flow) and item or nil
      end
    end
    for buf in pairs(client.attached_buffers) do
      if vim.api.nvim_buf_is_loaded(buf) then
        state.marked[buf] = true
        marks.draw(buf, state.pins)
      end
    end
    count_tokens(client)
    changed()
  end)
end

function M.evidence_changed(client)
  read_evidence(client)
  live.changed(client, 'evidence')
end

function M.claims_changed(client, params)
  M.known(client).claims[params.root] = requests.without_nulls(params)
  live.changed(client, 'claims')
  -- The prompt quotes the claims that touch a pin.
  count_tokens(client)
  changed()
end

function M.attached(client, buf)
  local state = M.known(client)
  if not next(state.marked) or not client.root_dir then
    read_evidence(client)
  end
  state.marked[buf] = true
  marks.draw(buf, state.pins)
end

function M.forget(client_id)
  for buf in pairs(states[client_id] and states[client_id].marked or {}) do
    if vim.api.nvim_buf_is_loaded(buf) then
      marks.clear(buf)
    end
  end
  states[client_id] = nil
  changed()
end

M.changed = changed

return M
