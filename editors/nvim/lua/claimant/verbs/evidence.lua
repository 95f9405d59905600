--- Looking at the evidence: its list, one pin after another, and a pin's changes.
local lists = require('claimant.lists')
local marks = require('claimant.marks')
local pins = require('claimant.pins')
local places = require('claimant.places')
local requests = require('claimant.requests')
local rows = require('claimant.rows')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local LABEL_SHARE, PLACE_SHARE = 0.4, 0.28

--- By workspace, the uid of the pin that was last gone to.
local visited = {}

local function cost_of(counted)
  if counted and counted.left_out then
    return 'left out: ' .. counted.left_out
  end
  return counted and counted.tokens and ui.counted(counted.tokens, 'token') or ''
end

local function prompt_cost(listed)
  if not listed.total_tokens or listed.prompt_tokens == 0 then
    return ''
  elseif not listed.prompt_tokens then
    return ' · ' .. (listed.notes[#listed.notes] or 'The prompt cannot be assembled.')
  end
  local limit = listed.budget and (' of %d'):format(listed.budget) or ''
  return (' · the prompt takes %d%s tokens'):format(listed.prompt_tokens, limit)
end

local function pin_row(session, item, counted)
  local cost, is_stale = cost_of(counted), watch.is_stale(item)
  local text = pins.describe(item) .. (cost ~= '' and (' (%s)'):format(cost) or '')
  local details = { item.heading ~= item.label and item.heading or nil }
  details[#details + 1] = #item.tags > 0 and '#' .. table.concat(item.tags, ' #') or nil
  return rows.row(places.entry(session.client, places.of_pin(item), text, { pin = item.uid }), {
    { marks.sign(item) },
    { item.label, not watch.is_active(item) and 'ClaimantDetail' or nil, share = LABEL_SHARE },
    { item.place, 'ClaimantPlace', share = PLACE_SHARE, keep_end = true },
    { pins.condition(item), is_stale and 'ClaimantPinChanged' or 'ClaimantDetail' },
    { 'E' .. item.evidence_id, 'ClaimantDetail' },
    { cost, counted and counted.left_out and 'DiagnosticWarn' or 'ClaimantDetail' },
    { table.concat(details, ' '), 'ClaimantDetail' },
  })
end

--- @return { title?: string, holds: fun(item: table): boolean }[]
local function sections_of(workspace, of_every_flow)
  if not of_every_flow then
    return { { holds = function(item) return watch.is_current(item, workspace.flow) end } }
  end
  local sections = {
    { title = 'Archived', holds = function(item) return item.state == 'archived' end },
    { title = 'Deleted', holds = function(item) return item.state == 'deleted' end },
  }
  local titles, slugs = { [''] = pins.EVERY_FLOW }, { '' }
  for _, flow in ipairs(workspace.flows) do
    titles[flow.slug], slugs[#slugs + 1] = flow.title .. (flow.current and ' (current)' or ''), flow.slug
  end
  -- A flow's file can be missing after a merge.
  for _, item in ipairs(workspace.evidence) do
    if item.flow and not titles[item.flow] then
      titles[item.flow], slugs[#slugs + 1] = item.flow, item.flow
    end
  end
  for index, slug in ipairs(slugs) do
    table.insert(sections, index, { title = titles[slug], holds = function(item)
      return pins.is_in_use(item) and (item.flow or '') == slug
    end })
  end
  return sections
end

local function contents(session, workspace, listed, call)
  local entries, counted = {}, {}
  for _, item in ipairs(listed.evidence or {}) do
    counted[item.uid] = item
  end
  for _, section in ipairs(sections_of(workspace, call.bang)) do
    local held = vim.tbl_filter(function(item)
      return item.matches and section.holds(item)
    end, workspace.evidence)
    entries[#entries + 1] = section.title and #held > 0 and rows.note(section.title, 'ClaimantHeading') or nil
    for _, item in ipairs(held) do
      entries[#entries + 1] = pin_row(session, item, counted[item.uid])
    end
  end
  for _, problem in ipairs(workspace.problems) do
    local path = vim.uri_to_fname(problem.uri)
    local entry = { filename = path, lnum = problem.line, type = 'E', text = problem.message }
    entries[#entries + 1] = rows.heading(entry, { { vim.fs.basename(path), 'ClaimantPlace' }, { problem.message, 'DiagnosticError' } })
  end
  local scope = call.bang and ' of every flow' or workspace.flow and ' of ' .. workspace.flow or ''
  return 'evidence' .. scope .. (call.text ~= '' and ' matching ' .. call.text or prompt_cost(listed)), entries
end

function M.evidence(call)
  local asked = { query = call.text ~= '' and call.text or nil }
  local function with_costs(session, on_listed)
    if asked.query then
      return on_listed({})
    end
    session:try('evidence.list', { tokens = true }, function(listed)
      on_listed(listed or {})
    end)
  end
  requests.open(call.buf, function(session)
    session:view('evidence', function(workspace)
      with_costs(session, function(listed)
        local title, entries = contents(session, workspace, listed, call)
        if #entries == 0 then
          local advice = asked.query and not call.bang and ':Claimant! evidence searches every flow.'
          return ui.say(('No %s. %s'):format(title, advice or 'Select lines and run :Claimant pin.'))
        end
        lists.show_rows(title, entries, { session = session })
        lists.keep_up('evidence', { 'evidence' }, function(current, refill)
          with_costs(current, function(costs)
            current:peek('evidence', asked, function(now)
              refill(now and function() return contents(current, now, costs, call) end)
            end)
          end)
        end)
      end)
    end, asked)
  end)
end

local function step(call, direction)
  local is_here = pins.at_cursor(call)
  requests.open(call.buf, function(session)
    session:view('evidence', function(workspace)
      local order, from = {}, nil
      for _, item in ipairs(workspace.evidence) do
        if watch.is_current(item, workspace.flow) then
          order[#order + 1] = item
          -- Of pins that overlap, the one that was gone to is meant.
          local is_meant = is_here(item, workspace.flow) and (not from or item.uid == visited[session:workspace()])
          from = is_meant and #order or from
        end
      end
      if #order == 0 then
        return ui.say('There is no pin to go to. Select lines and run :Claimant pin.')
      end
      for index, item in ipairs(order) do
        from = from or item.uid == visited[session:workspace()] and index or nil
      end
      local number = ((from or (direction > 0 and 0 or 1)) - 1 + direction) % #order + 1
      local item = order[number]
      visited[session:workspace()] = item.uid
      places.show(session.client, places.of_pin(item))
      lists.select(session, item.uid)
      ui.say_briefly(('Pin %d of %d · %s'):format(number, #order, pins.describe(item)))
    end)
  end)
end

function M.next_pin(call)
  step(call, 1)
end

function M.previous_pin(call)
  step(call, -1)
end

function M.diff(call)
  pins.with_one(call, function(session, item)
    if not watch.is_stale(item) then
      return ui.say(('The code of %s has not changed.'):format(pins.quoted(item)))
    end
    session:run('evidence.diff', { id = item.uid }, function(diff)
      local now = diff.after and 'Now: ' .. item.place or 'Not found in ' .. diff.file_path
      local sides = {
        { name = 'pinned/' .. diff.file_path, text = diff.before, title = 'As pinned: ' .. item.label },
        { name = 'now/' .. diff.file_path, text = diff.after or '', title = now },
      }
      scratch.compare(sides, vim.filetype.match({ filename = diff.file_path }), { session = session, pin = item.uid })
      local repair = diff.after and ':Claimant! refresh accepts the new code'
        or (':Claimant repin %s pins other lines'):format(item.evidence_id)
      ui.say(repair .. ', and q closes the diff.')
    end)
  end)
end

return M
