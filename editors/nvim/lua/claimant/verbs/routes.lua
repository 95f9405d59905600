local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local EXPOSURES = { 'anonymous', 'unknown', 'user', 'privileged' }
--- With more routes than this, guards and claims are listed only on request.
local FEW_ROUTES = 5
local COMPLETION_TIMEOUT_MS = 1000

local function headline(route, workspace)
  local parts = { route.label, workspace.exposures[route.exposure] }
  parts[#parts + 1] = route.public and 'public on purpose' or nil
  parts[#parts + 1] = #route.claims > 0 and ui.counted(#route.claims, 'claim') or nil
  return table.concat(parts, ' · ')
end

local function handler_of(route, workspace)
  return { root = workspace.root, file_path = route.location.file_path, handlers = { route.handler } }
end

local function details(client, route, workspace, claims)
  local entries = {}
  for _, guard in ipairs(route.guards) do
    local text = ('↳ guard %s (%s)'):format(guard.name, workspace.exposures[guard.exposure])
    entries[#entries + 1] = places.entry(client, guard, guard.note == '' and text or text .. ': ' .. guard.note)
  end
  for _, id in ipairs(route.claims) do
    local claim = claims[id]
    if claim then
      entries[#entries + 1] = places.entry(client, claim, '↳ ' .. require('claimant.verbs.claims').headline(claim))
    end
  end
  return entries
end

--- @param claims? table The workspace's claims by id, if guards and claims are to be listed.
local function list(session, workspace, claims, gaps)
  local entries = {}
  for _, route in ipairs(workspace.routes) do
    local entry = places.entry(session.client, route, headline(route, workspace))
    entry.user_data = { claimant_handler = handler_of(route, workspace) }
    entries[#entries + 1] = entry
    vim.list_extend(entries, claims and details(session.client, route, workspace, claims) or {})
  end
  for _, gap in ipairs(gaps) do
    entries[#entries + 1] = places.entry(session.client, gap, 'Not analysed: ' .. gap.reason)
  end
  places.list(workspace.summary, entries)
end

local function say_why_none(workspace, selection)
  local total, none = workspace.total or 0, 'No route was found.'
  if selection.handlers then
    none = 'The last analysis found no such route.'
  elseif total > 0 then
    none = ('No route matches, of %d.'):format(total)
  end
  ui.say(vim.trim(('%s %s'):format(none, workspace.not_analysed or '')))
end

local function show(session, selection, in_full)
  session:view('routes', function(workspace)
    if #workspace.routes == 0 then
      return say_why_none(workspace, selection)
    end
    session:view('claims', function(judged)
      local claims = {}
      for _, claim in ipairs(judged.claims) do
        claims[claim.id] = claim
      end
      -- A file that was not analysed may hold more routes.
      local gaps = not selection.handlers and judged.gaps or {}
      list(session, workspace, (in_full or #workspace.routes <= FEW_ROUTES) and claims or nil, gaps)
    end)
  end, selection)
end

function M.routes(call)
  local exposure = vim.list_contains(EXPOSURES, call.words[1]) and call.words[1] or nil
  -- A route's pattern may hold backslashes, which splitting into words would drop.
  local query = exposure and call.text:sub(#exposure + 1) or call.text
  requests.open(call.buf, function(session)
    show(session, { exposure = exposure, query = query }, call.bang)
  end)
end

--- The client's side of `claimant.showRoutes`, which a handler's lens runs.
function M.show(client, handler)
  show(requests.session(client, handler.root), handler, true)
end

local function listed_handler(call)
  local entry = vim.fn.win_gettype() == 'quickfix' and vim.fn.getqflist()[call.first]
  return entry and type(entry.user_data) == 'table' and entry.user_data.claimant_handler
end

function M.route(call)
  local listed, is_here = listed_handler(call), places.under_cursor(call)
  requests.open_file(call.buf, function(session)
    if listed then
      return M.show(session.client, listed)
    end
    session:view('routes', function(workspace)
      local function show_one(route)
        M.show(session.client, handler_of(route, workspace))
      end
      local near = vim.iter(workspace.routes):find(is_here)
      if near then
        return show_one(near)
      elseif #workspace.routes == 0 then
        return say_why_none(workspace, {})
      end
      ui.pick('Which route?', workspace.routes, function(route)
        return headline(route, workspace)
      end, show_one)
    end)
  end)
end

--- Paths are asked for only once one is begun, since completion blocks the editor.
function M.completions(client, lead)
  if not vim.startswith(lead, '/') then
    return EXPOSURES
  end
  local answer = client:request_sync('claimant/routes', vim.empty_dict(), COMPLETION_TIMEOUT_MS)
  local paths = {}
  for _, workspace in ipairs(answer and not answer.err and answer.result.workspaces or {}) do
    for _, route in ipairs(workspace.routes) do
      if type(route.path) == 'string' and not route.path:find('%c') then
        paths[route.path] = true
      end
    end
  end
  return vim.fn.sort(vim.tbl_keys(paths))
end

return M
