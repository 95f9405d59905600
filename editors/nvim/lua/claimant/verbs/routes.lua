local lists = require('claimant.lists')
local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local EXPOSURES = { 'anonymous', 'unknown', 'user', 'privileged' }
--- With more routes than this, guards and claims are listed only on request.
local FEW_ROUTES = 5

local function headline(route, workspace)
  local parts = { route.label, workspace.exposures[route.exposure] }
  parts[#parts + 1] = route.public and 'public on purpose' or nil
  parts[#parts + 1] = #route.claims > 0 and ui.counted(#route.claims, 'claim') or nil
  return table.concat(parts, ' · ')
end

local function handler_of(route, workspace)
  return { root = workspace.root, file_path = route.location.file_path, handlers = { route.handler } }
end

--- @return claimant.Subject
local function subject_of(route, workspace)
  return { route = route.label, handler = handler_of(route, workspace) }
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
      local text = '↳ ' .. require('claimant.verbs.claims').headline(claim)
      entries[#entries + 1] = places.entry(client, claim, text, { id = id })
    end
  end
  return entries
end

--- @param claims? table The workspace's claims by id, if guards and claims are to be listed.
local function list(session, workspace, claims, gaps)
  local entries = {}
  for _, route in ipairs(workspace.routes) do
    entries[#entries + 1] = places.entry(session.client, route, headline(route, workspace), subject_of(route, workspace))
    vim.list_extend(entries, claims and details(session.client, route, workspace, claims) or {})
  end
  for _, gap in ipairs(gaps) do
    entries[#entries + 1] = places.entry(session.client, gap, 'Not analysed: ' .. gap.reason)
  end
  lists.show(workspace.summary, entries, { session = session })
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

--- The route at the cursor, in a list or on its handler's first line; else the user's choice.
--- @param on_route fun(session: claimant.Session, subject: claimant.Subject)
--- @param by_handler? boolean Any of one handler's routes will do.
function M.with_route(call, on_route, by_handler)
  local listed, is_here = lists.subject(call), places.under_cursor(call)
  requests.open_file(call.buf, function(session)
    if listed.route then
      return on_route(session, listed)
    end
    session:view('routes', function(workspace)
      local function chosen(route)
        on_route(session, subject_of(route, workspace))
      end
      local near = vim.tbl_filter(is_here, workspace.routes)
      if #near == 1 or #near > 1 and by_handler then
        return chosen(near[1])
      elseif #workspace.routes == 0 then
        return say_why_none(workspace, {})
      end
      ui.pick('Which route?', #near > 0 and near or workspace.routes, function(route)
        return headline(route, workspace)
      end, chosen)
    end)
  end)
end

function M.route(call)
  M.with_route(call, function(session, subject)
    M.show(session.client, subject.handler)
  end, true)
end

--- Paths are asked for only once one is begun, since completion blocks the editor.
function M.completions(client, lead)
  return vim.startswith(lead, '/') and M.paths(client) or EXPOSURES
end

function M.paths(client)
  local paths = {}
  for _, workspace in ipairs(requests.for_completion(client, 'routes')) do
    for _, route in ipairs(workspace.routes) do
      if type(route.path) == 'string' and not route.path:find('%c') then
        paths[route.path] = true
      end
    end
  end
  return vim.fn.sort(vim.tbl_keys(paths))
end

return M
