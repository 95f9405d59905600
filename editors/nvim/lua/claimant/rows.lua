--- Drawing a quickfix list as coloured columns under headings. Its entries stay ordinary ones.
local ui = require('claimant.ui')
require('claimant.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.rows')
local INDENT, GAP = '  ', '  '
local NARROWEST = 80

--- Text and its highlight group. Beyond `share` of the screen, the end is cut, or the start with `keep_end`.
--- @alias claimant.Cell { [1]: string, [2]?: string, share?: number, keep_end?: boolean }

local function with_row(entry, row)
  for _, cell in ipairs(row.cells) do
    local width = cell.share and math.floor(math.max(vim.o.columns, NARROWEST) * cell.share)
    -- Vimscript cannot hold a table that is part list and part dictionary.
    cell.text, cell.group = ui.shortened(ui.one_line(cell[1]), width, cell.keep_end), cell[2]
    cell[1], cell[2] = nil, nil
  end
  entry.user_data = vim.tbl_extend('force', entry.user_data or {}, { claimant_row = row })
  return entry
end

--- @param cells claimant.Cell[]
function M.row(entry, cells)
  return with_row(entry, { cells = cells })
end

--- A row that keeps no columns.
--- @param cells claimant.Cell[]
function M.heading(entry, cells)
  return with_row(entry, { cells = cells, is_heading = true })
end

--- A heading that leads nowhere, and that `:cnext` passes over.
--- @param subject? claimant.Subject
function M.note(text, group, subject)
  return M.heading({ text = ui.one_line(text), valid = 0, user_data = { claimant = subject } }, { { text, group } })
end

local function laid_out(id)
  local rows, widths = {}, {}
  for index, entry in ipairs(vim.fn.getqflist({ id = id, items = 0 }).items) do
    -- `:caddexpr` can add entries that are not ours.
    rows[index] = vim.tbl_get(entry, 'user_data', 'claimant_row') or { cells = { { text = entry.text } }, is_heading = true }
    for column, cell in ipairs(rows[index].is_heading and {} or rows[index].cells) do
      widths[column] = math.max(widths[column] or 0, vim.fn.strdisplaywidth(cell.text))
    end
  end
  local lines, spans = {}, {}
  for index, row in ipairs(rows) do
    local line = row.is_heading and '' or INDENT
    for column, cell in ipairs(row.cells) do
      local own = vim.fn.strdisplaywidth(cell.text)
      local width = row.is_heading and own or widths[column]
      spans[#spans + 1] = own > 0 and cell.group and { index - 1, #line, #line + #cell.text, cell.group } or nil
      line = width > 0 and line .. cell.text .. (' '):rep(width - own) .. GAP or line
    end
    lines[index] = line:gsub(' +$', '')
  end
  return lines, spans
end

--- See 'quickfixtextfunc'.
function M.layout(info)
  return vim.list_slice(laid_out(info.id), info.start_idx, info.end_idx)
end

local function paint()
  local list = vim.fn.getqflist({ id = 0, winid = 0, qfbufnr = 0, context = 0 })
  if list.winid == 0 then
    return
  end
  local has_rows, window = type(list.context) == 'table' and list.context.claimant_rows, vim.w[list.winid]
  vim.api.nvim_buf_clear_namespace(list.qfbufnr, namespace, 0, -1)
  if not has_rows then
    if window.claimant_wrap ~= nil then
      vim.wo[list.winid][0].wrap, window.claimant_wrap = window.claimant_wrap, nil
    end
    return
  end
  if window.claimant_wrap == nil then
    window.claimant_wrap, vim.wo[list.winid][0].wrap = vim.wo[list.winid].wrap, false
  end
  -- The quickfix syntax would take each row for a file name. Neovim loads it again for the next list.
  vim.api.nvim_buf_call(list.qfbufnr, function()
    vim.cmd('syntax clear')
  end)
  for _, span in ipairs(select(2, laid_out(list.id))) do
    local options = { end_col = span[3], hl_group = span[4], strict = false }
    vim.api.nvim_buf_set_extmark(list.qfbufnr, namespace, span[1], span[2], options)
  end
end

vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('claimant.rows', {}),
  pattern = 'qf',
  callback = vim.schedule_wrap(paint),
})

M.paint = paint

return M
