--- Between the server's places (`uri` and `range`) and buffers, windows and quickfix entries.
local ui = require('claimant.ui')

local M = {}

local function real(path)
  return vim.fs.normalize(vim.uv.fs_realpath(path) or path, { expand_env = false })
end

--- @return fun(uri: string?): boolean
function M.names_buffer(buf)
  local own, known = real(vim.api.nvim_buf_get_name(buf)), {}
  return function(uri)
    if uri and known[uri] == nil then
      known[uri] = real(vim.uri_to_fname(uri)) == own
    end
    return uri ~= nil and known[uri]
  end
end

--- The first and last line of a range, from 1. One that ends at column 0 leaves that line out.
function M.lines(range)
  local first, after = range.start.line + 1, range['end']
  return first, math.max(first, after.line + (after.character > 0 and 1 or 0))
end

--- @param call claimant.Call
--- @return fun(place: table): boolean
function M.under_cursor(call)
  local is_here = M.names_buffer(call.buf)
  return function(place)
    if not is_here(place.uri) then
      return false
    end
    local first, last = M.lines(place.range)
    return first <= call.last and call.first <= last
  end
end

--- The call's lines as arguments of a command.
--- @param call claimant.Call
--- @return table? arguments Nil after a complaint.
function M.selection(call)
  if not require('claimant.lsp').is_file(call.buf) then
    return ui.fail('This buffer is not a file. Save it inside the workspace first.')
  end
  local from, to = { line = call.first - 1, character = 0 }, { line = call.last, character = 0 }
  return { uri = vim.uri_from_bufnr(call.buf), range = { start = from, ['end'] = to } }
end

function M.top_of(uri)
  local top = { line = 0, character = 0 }
  return { uri = uri, range = { start = top, ['end'] = top } }
end

--- A pin's code; for one that is lost, its evidence file.
function M.of_pin(pin)
  return pin.uri and pin or M.top_of(pin.file_uri)
end

--- For a choice among things that may share a line.
function M.labelled(location, text)
  return ('%s:%d:%d %s'):format(location.file_path, location.start_line, location.start_col + 1, text)
end

local function is_for_files(window)
  return window ~= 0 and vim.bo[vim.api.nvim_win_get_buf(window)].buftype == '' and vim.fn.win_gettype(window) == ''
end

--- Code must not take the place of a list or a scratch buffer.
local function enter_window_for_files()
  local windows = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  local window = vim.iter(vim.list_extend(windows, vim.api.nvim_tabpage_list_wins(0))):find(is_for_files)
  if window then
    vim.api.nvim_set_current_win(window)
  else
    vim.cmd('topleft new')
  end
end

function M.show(client, place)
  enter_window_for_files()
  local start = place.range.start
  local location = { uri = place.uri, range = { start = start, ['end'] = start } }
  vim.lsp.util.show_document(location, client.offset_encoding, { focus = true, reuse_win = true })
  vim.cmd('normal! zz')
end

--- @param subject? claimant.Subject
function M.entry(client, place, text, subject)
  local location = { uri = place.uri, range = place.range }
  local item = vim.lsp.util.locations_to_items({ location }, client.offset_encoding)[1]
  local user_data = subject and { claimant = subject }
  return { filename = item.filename, lnum = item.lnum, col = item.col, text = ui.one_line(text), user_data = user_data }
end

return M
