--- The plugin's quickfix lists, and what each list and entry is about, for the verbs that are run in it.
local live = require('claimant.live')
local rows = require('claimant.rows')
local ui = require('claimant.ui')

local M = {}

--- @class claimant.List
--- @field session? claimant.Session
--- @field sinks? { status?: string } What a list of sinks was asked for.
--- @field trace? table The trace that it shows.

--- What an entry stands for.
--- @class claimant.Subject
--- @field id? string A claim's or a sink's.
--- @field ids? string[] The claims under a heading.
--- @field key? string That heading's.
--- @field pin? string A pin's uid.
--- @field route? string
--- @field handler? table

local SHARE_OF_SCREEN = 0.35
local shown = {}

local function current_id()
  return vim.fn.getqflist({ id = 0 }).id
end

local function is_list(buf)
  return vim.fn.getqflist({ qfbufnr = 0 }).qfbufnr == buf
end

local function titled(title)
  return 'Claimant: ' .. ui.one_line(title)
end

local function subject_of(entry)
  local data = entry and entry.user_data
  return type(data) == 'table' and data.claimant or {}
end

local function identity(entry)
  local subject = subject_of(entry)
  return subject.id or subject.pin or subject.key
end

local function number_of(wanted, entries)
  for number, entry in ipairs(entries) do
    if wanted and identity(entry) == wanted then
      return number
    end
  end
end

local function open(what, about)
  vim.fn.setqflist({}, ' ', what)
  shown[current_id()] = about
  vim.cmd('botright copen')
  rows.paint()
  ui.fit_window(SHARE_OF_SCREEN)
end

--- @param about claimant.List
--- @param layout? function See 'quickfixtextfunc'.
function M.show(title, entries, about, layout)
  open({ title = titled(title), items = entries, quickfixtextfunc = layout }, about)
end

--- For entries that `claimant.rows` has made.
--- @param about claimant.List
function M.show_rows(title, entries, about)
  open({ title = titled(title), items = entries, quickfixtextfunc = rows.layout, context = { claimant_rows = true } }, about)
end

--- Refills a list. The windows stay as they are, and the cursor stays on what it was on, or else on its line.
--- @param id? integer The current list's, by default.
function M.replace(title, entries, id)
  local list = vim.fn.getqflist({ id = id or 0, idx = 0, items = 0 })
  local window = list.id == current_id() and vim.fn.getqflist({ winid = 0 }).winid or 0
  local view = window ~= 0 and vim.api.nvim_win_call(window, vim.fn.winsaveview)
  local function moved(number)
    return number_of(identity(list.items[number]), entries) or math.min(number, #entries)
  end
  vim.fn.setqflist({}, 'r', { id = list.id, title = titled(title), items = entries, idx = moved(list.idx) })
  if view then
    view.lnum = moved(view.lnum)
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
    rows.paint()
  end
end

--- Keeps the list that has just been shown up to date, until another of its name is shown.
--- @param load fun(session: claimant.Session, refill: fun(contents?: fun(): string, table[]))
function M.keep_up(name, topics, load)
  local id = current_id()
  local function is_shown()
    return vim.fn.getqflist({ id = id }).id == id
  end
  -- Rows must not move under a selection, or under the command that is being typed for it.
  local function is_busy()
    return current_id() == id and is_list(vim.api.nvim_get_current_buf()) and vim.fn.mode() ~= 'n'
  end
  local follower = { session = shown[id].session, topics = topics, is_shown = is_shown, is_busy = is_busy }
  function follower.update(session, done)
    load(session, function(contents)
      if contents and is_busy() then
        follower.is_due = true
      elseif contents and is_shown() then
        local title, entries = contents()
        M.replace(title, entries, id)
      end
      done()
    end)
  end
  live.follow(name, follower)
end

--- Makes the entry of a claim or a pin the current one, if the list has it.
function M.select(session, wanted)
  local listed = M.current().session
  local number = listed and listed.client == session.client and number_of(wanted, vim.fn.getqflist())
  if number then
    vim.fn.setqflist({}, 'a', { idx = number })
  end
end

--- A layout for a tree. Neovim's own drops an indent, and starts each text in another column.
function M.aligned(info)
  local entries, places, width = vim.fn.getqflist({ id = info.id, items = 0 }).items, {}, 0
  for index, entry in ipairs(entries) do
    local name = vim.fn.fnamemodify(vim.fn.bufname(entry.bufnr), ':~:.')
    places[index] = ('%s|%d'):format(ui.one_line(name), entry.lnum)
    width = math.max(width, vim.fn.strdisplaywidth(places[index]))
  end
  local lines = {}
  for index = info.start_idx, info.end_idx do
    local padding = (' '):rep(width - vim.fn.strdisplaywidth(places[index]))
    lines[#lines + 1] = ('%s%s| %s'):format(places[index], padding, entries[index].text)
  end
  return lines
end

--- @return claimant.List
function M.current()
  return shown[current_id()] or {}
end

--- @return claimant.List about Empty unless the buffer is the quickfix window's.
function M.about(buf)
  return is_list(buf) and M.current() or {}
end

--- The entry at the cursor, in the quickfix window.
--- @param call claimant.Call
function M.entry(call)
  return is_list(call.buf) and call.first > 0 and vim.fn.getqflist({ idx = call.first, items = 0 }).items[1] or nil
end

--- @param call claimant.Call
--- @return claimant.Subject
function M.subject(call)
  return subject_of(M.entry(call))
end

--- Those of each entry in the call's range.
--- @param call claimant.Call
--- @return claimant.Subject[]
function M.subjects(call)
  return vim.tbl_map(subject_of, is_list(call.buf) and vim.list_slice(vim.fn.getqflist(), call.first, call.last) or {})
end

M.is_list = is_list

return M
