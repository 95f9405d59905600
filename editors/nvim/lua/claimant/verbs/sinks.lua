--- Dangerous operations and their statuses. Listing them can take seconds, so only a verb asks for them.
local lists = require('claimant.lists')
local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local STATUSES = { 'reached', 'open', 'reviewed', 'safe' }

local function headline(sink)
  local facts = table.concat({ sink.operation, sink.severity, sink.exposure }, ', ')
  return ('[%s] %s (%s): %s'):format(sink.status, sink.title, facts, sink.reason)
end

local function with_status(status, sinks)
  return vim.tbl_filter(function(sink)
    return not status or sink.status == status
  end, sinks)
end

local function entries_for(session, sinks)
  local entries = {}
  for _, sink in ipairs(sinks) do
    local subject, trail_end = { id = sink.id }, sink.trail_end_at
    entries[#entries + 1] = places.entry(session.client, sink, headline(sink), subject)
    if trail_end and (trail_end.uri ~= sink.uri or trail_end.range.start.line ~= sink.range.start.line) then
      entries[#entries + 1] = places.entry(session.client, trail_end, '↳ The trail ends here', subject)
    end
  end
  return entries
end

--- Without counts the analysis failed, which must not read as a workspace with no sinks.
local function with_analysis(session, on_workspace)
  session:view('sinks', function(workspace)
    if workspace.counts then
      return on_workspace(workspace)
    end
    ui.warn(vim.trim('The sinks are not known, since there is no analysis. ' .. (workspace.summary or '')))
  end)
end

function M.sinks(call)
  local status = call.text ~= '' and call.text or nil
  if status and not vim.list_contains(STATUSES, status) then
    return ui.fail(('There is no status "%s". Give one of %s.'):format(status, table.concat(STATUSES, ', ')))
  end
  requests.open(call.buf, function(session)
    with_analysis(session, function(workspace)
      local entries = entries_for(session, with_status(status, workspace.sinks))
      if #entries == 0 then
        return ui.say((status and ('No sink is %s. '):format(status) or '') .. workspace.summary)
      end
      lists.show(workspace.summary, entries, { session = session, sinks = { status = status } })
    end)
  end)
end

local function update_list(session)
  local list = lists.current()
  if list.sinks and list.session.client == session.client then
    with_analysis(list.session, function(workspace)
      if lists.current() == list then
        lists.replace(workspace.summary, entries_for(session, with_status(list.sinks.status, workspace.sinks)))
      end
    end)
  end
end

--- @return fun(sink: table): boolean
local function at_cursor(call)
  local is_here, listed = places.under_cursor(call), lists.subject(call).id
  return function(sink)
    return sink.id == listed or is_here(sink)
  end
end

--- Only a sink with this status is taken: rejecting the id of a reached one would hide its claim.
local function change_status(call, status, operation)
  local is_here = at_cursor(call)
  requests.open_file(call.buf, function(session)
    local function change(sink)
      local arguments = { id = sink.id, why = status == 'open' and call.reason or nil, announce = true }
      local is_unexplained = status == 'open' and not arguments.why
      local fields = is_unexplained and { { name = 'why', prompt = 'Why is this sink safe?', multiline = true } } or {}
      session:prompt(operation, arguments, fields, function()
        update_list(session)
      end)
    end
    with_analysis(session, function(workspace)
      local here = vim.tbl_filter(is_here, workspace.sinks)
      local offered = with_status(status, #here > 0 and here or workspace.sinks)
      if #offered == 0 and #here > 0 then
        return ui.say(('This sink is %s, not %s.'):format(here[1].status, status))
      elseif #offered == 0 then
        return ui.say(('No sink is %s.'):format(status))
      elseif #offered == 1 and #here > 0 then
        return change(offered[1])
      end
      ui.pick('Which sink?', offered, function(sink)
        return places.labelled(sink.location, headline(sink))
      end, change)
    end)
  end)
end

function M.mark_reviewed(call)
  change_status(call, 'open', 'feedback.reject')
end

function M.reopen(call)
  change_status(call, 'reviewed', 'feedback.withdraw')
end

function M.review_open(call)
  local arguments = requests.arguments_from(call.words)
  if arguments then
    requests.open(call.buf, function(session)
      ui.say('Reviewing the open sinks…')
      session:run('review', vim.tbl_extend('force', arguments, { open = true, announce = true }))
    end)
  end
end

M.STATUSES, M.headline, M.with_status, M.update_list = STATUSES, headline, with_status, update_list

return M
