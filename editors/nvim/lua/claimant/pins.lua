--- Which pins a command is about, and what to call them.
local lists = require('claimant.lists')
local places = require('claimant.places')
local requests = require('claimant.requests')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local QUOTED_WIDTH, DESCRIBED_WIDTH = 40, 60

M.EVERY_FLOW = 'Every flow'

function M.is_in_use(item)
  return item.state ~= 'archived' and item.state ~= 'deleted'
end

--- @return string marks What is unusual about it, such as `draft, changed`.
function M.condition(item)
  local marks = { item.state ~= 'active' and item.state or nil }
  marks[#marks + 1] = watch.is_stale(item) and item.anchor.status or nil
  return table.concat(marks, ', ')
end

function M.describe(item)
  local label, condition = ui.shortened(item.label, DESCRIBED_WIDTH), M.condition(item)
  local marked = condition ~= '' and (' [%s]'):format(condition) or ''
  return ('%s%s · %s · E%s'):format(label, marked, item.place, item.evidence_id)
end

function M.quoted(item)
  return ('"%s"'):format(ui.shortened(ui.one_line(item.label or item.justification), QUOTED_WIDTH))
end

function M.id_in(word)
  return (word:gsub('^[Ee]', ''))
end

--- The pins on the call's rows of a list or the graph, on its lines of code, or of the evidence file being edited.
--- @return fun(item: table, flow?: string): boolean
--- @return boolean are_rows
function M.at_cursor(call)
  local about, uids = scratch.about(call.buf), {}
  for _, subject in ipairs(lists.subjects(call)) do
    uids[#uids + 1] = subject.pin
  end
  for line = call.first, about.pins and call.last or 0 do
    uids[#uids + 1] = about.pins[line]
  end
  uids[#uids + 1] = about.pin
  local is_here, is_this_file = places.under_cursor(call), places.names_buffer(call.buf)
  return function(item, flow)
    -- Another flow's pin has no sign, so the cursor does not mean it.
    return vim.list_contains(uids, item.uid) or watch.is_current(item, flow) and is_here(item) or is_this_file(item.file_uri)
  end, #uids > 0
end

local function named(words, offered, all)
  local found = {}
  for _, word in ipairs(words) do
    local function has_id(item)
      return item.evidence_id == M.id_in(word)
    end
    local matching, other = vim.tbl_filter(has_id, offered), vim.iter(all):find(has_id)
    if #matching == 0 and other then
      return ui.fail(('E%s is %s, so that cannot be done with it.'):format(other.evidence_id, other.state))
    elseif #matching == 0 then
      return ui.fail(('There is no such pin as E%s. :Claimant! evidence lists them all.'):format(M.id_in(word)))
    end
    vim.list_extend(found, matching)
  end
  return found
end

--- The pins named after the verb, else those that are meant, else the user's choice.
local function with_items(call, how, on_items)
  local is_meant, are_rows = M.at_cursor(call)
  requests.open(call.buf, function(session)
    session:view('evidence', function(workspace)
      local offered = vim.tbl_filter(how.is_offered, workspace.evidence)
      local meant = vim.tbl_filter(function(item)
        return not how.ignores_cursor and is_meant(item, workspace.flow)
      end, offered)
      if #call.words > 0 then
        meant = named(call.words, offered, workspace.evidence)
      end
      if not meant then
        return
      elseif #offered == 0 then
        return ui.say('There is no pin for that. Select lines and run :Claimant pin.')
      end
      -- After a merge, two pins can have one id.
      local is_exact = #call.words > 0 and #meant == #call.words or #call.words == 0 and are_rows
      if #meant == 1 or #meant > 1 and how.several and is_exact then
        return on_items(session, meant, workspace)
      end
      ui.pick_some('Which pin?', #meant > 0 and meant or offered, M.describe, how.several and #meant > 1, function(items)
        on_items(session, items, workspace)
      end)
    end)
  end)
end

local function with_first(call, how, on_pin)
  with_items(call, how, function(session, items, workspace)
    on_pin(session, items[1], workspace)
  end)
end

--- @param on_pin fun(session: claimant.Session, item: table, workspace: table)
function M.with_one(call, on_pin)
  with_first(call, { is_offered = M.is_in_use }, on_pin)
end

--- For a verb whose lines mean something else.
function M.with_named(call, is_offered, on_pin)
  with_first(call, { is_offered = is_offered, ignores_cursor = true }, on_pin)
end

--- @param on_pins fun(session: claimant.Session, uids: string[], items: table[], workspace: table)
function M.with_several(call, is_offered, on_pins)
  with_items(call, { is_offered = is_offered, several = true }, function(session, items, workspace)
    local uids = vim.tbl_map(function(item)
      return item.uid
    end, items)
    on_pins(session, uids, items, workspace)
  end)
end

return M
