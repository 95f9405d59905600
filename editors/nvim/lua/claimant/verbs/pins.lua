--- Pinning code, and changing pins.
local compose = require('claimant.compose')
local lists = require('claimant.lists')
local pins = require('claimant.pins')
local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local WHY = 'Why does this code matter?'

function M.pin(call)
  local selection = places.selection(call)
  if selection then
    selection.why = call.bang and (call.reason or '') .. '\\' or call.reason
    selection.auto_tag = true
    requests.open_file(call.buf, function(session)
      session:run('evidence.add', selection)
    end)
  end
end

function M.repin(call)
  local selection = places.selection(call)
  if selection then
    pins.with_named(call, pins.is_in_use, function(session, item)
      session:run('evidence.update', vim.tbl_extend('error', selection, { id = item.uid }))
    end)
  end
end

local function setter(session, item, name, now)
  return function(value)
    if value ~= now then
      value = name == 'tags' and vim.split(value, '[,%s]+', { trimempty = true }) or value
      session:run('evidence.update', { id = item.uid, [name] = value })
    end
  end
end

function M.reason(call)
  pins.with_one(call, function(session, item)
    compose.open(WHY .. ' ' .. item.place, item.justification, setter(session, item, 'why', item.justification))
  end)
end

function M.update(call)
  pins.with_one(call, function(session, item, workspace)
    local fields = {
      { name = 'why', label = 'Reason', now = item.justification },
      { name = 'type', label = 'Type', now = item.evidence_type, choices = workspace.choices.type },
      { name = 'tags', label = 'Tags', now = table.concat(item.tags, ', ') },
      { name = 'relevance', label = 'Relevance', now = item.relevance, choices = workspace.choices.relevance },
      { name = 'title', label = 'Title', now = item.title },
    }
    ui.pick('Change ' .. pins.describe(item), fields, function(field)
      local chosen = vim.iter(field.choices or {}):find(function(choice)
        return choice.value == field.now
      end)
      return ('%s: %s'):format(field.label, chosen and chosen.label or field.now)
    end, function(field)
      local set = setter(session, item, field.name, field.now)
      if field.choices then
        return ui.choose(field.label, field.choices, set)
      end
      local ask = field.name == 'why' and compose.ask or ui.ask
      ask(field.label, field.now, set)
    end)
  end)
end

function M.relate(call)
  pins.with_one(call, function(session, item, workspace)
    local others = vim.tbl_filter(function(other)
      return other.uid ~= item.uid and pins.is_in_use(other)
    end, workspace.evidence)
    if #others == 0 then
      return ui.say('There is no other pin to relate it to.')
    end
    local subject = pins.quoted(item)
    ui.pick(subject .. '…', workspace.choices.relation, ui.described, function(relation)
      ui.pick(('%s %s…'):format(subject, relation.label:lower()), others, pins.describe, function(other)
        session:run('evidence.relate', { id = item.uid, other = other.uid, relation = relation.value })
      end)
    end)
  end)
end

function M.unrelate(call)
  pins.with_one(call, function(session, item)
    if #item.relations == 0 then
      return ui.say(pins.quoted(item) .. ' is related to no other pin.')
    end
    ui.pick('Remove a relation of ' .. pins.quoted(item), item.relations, function(one)
      return ('%s: %s (E%s)'):format(one.label, one.other_label, one.evidence_id)
    end, function(one)
      session:run('evidence.unrelate', { id = item.uid, other = one.uid, relation = one.relation })
    end)
  end)
end

function M.open(call)
  pins.with_one(call, function(session, item)
    places.show(session.client, places.top_of(item.file_uri))
  end)
end

function M.toggle(call)
  pins.with_several(call, pins.is_in_use, function(session, uids, items)
    if #items == 1 and items[1].state ~= 'draft' then
      return session:run('evidence.toggle', { id = uids[1] })
    end
    session:run(vim.iter(items):all(watch.is_active) and 'evidence.deactivate' or 'evidence.activate', { id = uids })
  end)
end

for verb, is_offered in pairs({
  activate = pins.is_in_use,
  deactivate = pins.is_in_use,
  archive = pins.is_in_use,
  delete = function(item) return item.state ~= 'deleted' end,
  restore = function(item) return not pins.is_in_use(item) end,
}) do
  M[verb] = function(call)
    pins.with_several(call, is_offered, function(session, uids)
      session:run('evidence.' .. verb, { id = uids })
    end)
  end
end

function M.move(call)
  local where, ids = {}, {}
  for _, word in ipairs(call.words) do
    local key, value = word:match('^(%a+)=(.*)$')
    if key and key ~= 'flow' and key ~= 'before' and key ~= 'after' then
      return ui.fail(('move takes flow=, before= or after=, not %s=.'):format(key))
    elseif key then
      where[key] = key == 'flow' and value or pins.id_in(value)
    else
      ids[#ids + 1] = word
    end
  end
  pins.with_several(vim.tbl_extend('force', call, { words = ids }), pins.is_in_use, function(session, uids, _, workspace)
    if next(where) then
      return session:run('evidence.move', vim.tbl_extend('error', where, { id = uids }))
    end
    if #workspace.flows == 0 then
      return ui.say('There is no flow to move it to. :Claimant new-flow starts one.')
    end
    local choices = vim.tbl_map(function(flow)
      return { value = flow.slug, label = flow.title, description = flow.current and 'current' or nil }
    end, workspace.flows)
    choices[#choices + 1] = { value = '', label = pins.EVERY_FLOW }
    ui.choose(('Move %s to'):format(ui.counted(#uids, 'pin')), choices, function(flow)
      session:run('evidence.move', { id = uids, flow = flow })
    end)
  end)
end

--- Past the neighbour that the user sees: in a list, the next row; elsewhere, the next pin of the prompt.
local function shift(call, direction)
  local row = direction < 0 and call.first - 1 or call.last + 1
  local beside = lists.is_list(call.buf) and lists.subject({ buf = call.buf, first = row })
  pins.with_several(call, pins.is_in_use, function(session, uids, items, workspace)
    local neighbour = beside and beside.pin
    if not beside or #call.words > 0 then
      local edge = items[direction < 0 and 1 or #items]
      local order = vim.iter(workspace.evidence):map(function(item)
        return watch.is_current(item, edge.flow or workspace.flow) and item.uid or nil
      end):totable()
      neighbour = order[vim.fn.index(order, edge.uid) + 1 + direction]
    end
    if not neighbour then
      return ui.say(direction < 0 and 'It is the first already.' or 'It is the last already.')
    end
    session:run('evidence.move', { id = uids, [direction < 0 and 'before' or 'after'] = neighbour })
  end)
end

function M.move_up(call)
  shift(call, -1)
end

function M.move_down(call)
  shift(call, 1)
end

function M.suggest(call)
  pins.with_one(call, function(session, item)
    session:run('evidence.suggest', { id = item.uid, add = true, announce = true })
  end)
end

function M.trim(call)
  requests.open(call.buf, function(session)
    session:run('evidence.suggest', {}, function(result)
      if #result.suggestions == 0 then
        return ui.say('Every active pin seems worth its place.')
      end
      ui.pick('Carry out a suggestion', result.suggestions, function(one)
        local action = one.action == 'archive' and 'Archive' or 'Switch off'
        return ('%s %s: %s'):format(action, pins.quoted(one.evidence), table.concat(one.reasons, '; '))
      end, function(one)
        session:run(one.action == 'archive' and 'evidence.archive' or 'evidence.toggle', { id = one.evidence.uid })
      end)
    end)
  end)
end

--- In a pin's diff, it is about that pin alone.
function M.refresh(call)
  local shown = require('claimant.scratch').about(call.buf).pin
  requests.open(call.buf, function(session)
    session:run('evidence.refresh', { accept = call.bang, ids = shown and { shown }, announce = true })
  end)
end

return M
