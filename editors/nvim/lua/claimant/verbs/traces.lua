--- Where a value comes from or goes, as a tree in the quickfix list.
local lists = require('claimant.lists')
local places = require('claimant.places')
local requests = require('claimant.requests')
local selection = require('claimant.selection')
local ui = require('claimant.ui')

local M = {}

--- @type claimant.List?
local last

local function text_digest(uri)
  local buf, path = vim.uri_to_bufnr(uri), vim.uri_to_fname(uri)
  local lines = vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_lines(buf, 0, -1, false)
    or vim.fn.filereadable(path) == 1 and vim.fn.readfile(path)
  return lines and vim.fn.sha256(vim.json.encode(lines))
end

--- For the verbs, and for the notification `claimant/trace` that follows a code action.
function M.show(session, trace)
  local entries = {}
  for index, step in ipairs(trace.steps) do
    local code = step.code ~= '' and ' · ' .. step.code or ''
    entries[index] = places.entry(session.client, step, ('%s: %s%s'):format(step.kind, step.note, code))
    entries[index].text = ('  '):rep(step.depth) .. entries[index].text
  end
  local uri = trace.steps[1].uri
  last = {
    session = session,
    trace = { place = trace.place, direction = trace.direction, uri = uri, digest = text_digest(uri) },
  }
  lists.show(trace.summary, entries, last, lists.aligned)
end

--- A place with no column leaves it to the server to choose the line's sink or value.
local function whole_line(buf, line)
  return { uri = vim.uri_from_bufnr(buf), place = ('%s:%d'):format(vim.api.nvim_buf_get_name(buf), line) }
end

local function trace(call, direction)
  local entry = lists.entry(call)
  entry = entry and entry.bufnr > 0 and entry or nil
  local arguments = entry and whole_line(entry.bufnr, entry.lnum) or places.selection(call)
  if not arguments then
    return
  end
  requests.open_file(call.buf, function(session)
    if not entry and (call.columns or call.first < call.last) then
      arguments.range = selection.range(call, session.client.offset_encoding)
    elseif not entry then
      arguments = whole_line(call.buf, call.first)
    end
    arguments.direction = direction
    session:run('trace', arguments, function(result)
      M.show(session, result)
    end)
  end)
end

function M.trace_back(call)
  trace(call, 'back')
end

function M.trace_forward(call)
  trace(call, 'forward')
end

function M.pin_trace(call)
  local list = lists.current().trace and lists.current() or last
  if not list then
    return ui.say('There is no trace to pin. Run :Claimant trace-back or trace-forward first.')
  end
  local traced = list.trace
  -- The server traces the place afresh, and after an edit it may name other code.
  if text_digest(traced.uri) ~= traced.digest then
    return ui.fail('The traced file has changed since, so trace the value again.')
  end
  requests.resume(list.session, call.buf, function(session)
    session:run('evidence.add', { trace = traced.place, direction = traced.direction, why = call.reason })
  end)
end

return M
