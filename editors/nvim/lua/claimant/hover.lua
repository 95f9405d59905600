--- Links in the hover. Neovim hides a link's address but keeps its room, and cannot follow `#L12`.
local markdown = require('claimant.markdown')
local places = require('claimant.places')
local ui = require('claimant.ui')
require('claimant.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.links')

--- A page that the server ships is shown as a page, and code is opened at its line.
function M.follow(target)
  if not target:find('^file:') then
    return ui.open(target)
  end
  local uri, line = target:match('^([^#]*)#?L?(%d*)')
  local path = vim.uri_to_fname(uri)
  if line == '' and uri:find('/claim%-types/[^/]+%.md$') and vim.fn.filereadable(path) == 1 then
    local page = table.concat(vim.fn.readfile(path), '\n'):gsub('^<!%-%-.-%-%->%s*', '')
    return require('claimant.scratch').show_page(vim.fs.basename(path), page)
  end
  local start = { line = math.max((tonumber(line) or 1) - 1, 0), character = 0 }
  places.show({ offset_encoding = 'utf-8' }, { uri = uri, range = { start = start } })
  vim.cmd('normal! ^')
end

local function map_keys(buf, window, targets)
  local function marks()
    return vim.api.nvim_buf_get_extmarks(buf, namespace, 0, -1, {})
  end
  local function follow()
    local row, column = unpack(vim.api.nvim_win_get_cursor(0))
    local on_line = vim.tbl_filter(function(mark)
      return mark[2] == row - 1
    end, marks())
    local meant = vim.iter(on_line):rfind(function(mark)
      return mark[3] <= column
    end) or on_line[1]
    if meant then
      vim.api.nvim_win_close(window, true)
      M.follow(targets[meant[1]])
    end
  end
  local function step(direction)
    local row, column = unpack(vim.api.nvim_win_get_cursor(0))
    local all = direction > 0 and marks() or vim.iter(marks()):rev():totable()
    local mark = vim.iter(all):find(function(one)
      return direction * (one[2] == row - 1 and one[3] - column or one[2] - row + 1) > 0
    end) or all[1]
    vim.api.nvim_win_set_cursor(0, { mark[2] + 1, mark[3] })
  end
  for _, key in ipairs({ '<CR>', 'gx', 'gf', '<2-LeftMouse>' }) do
    vim.keymap.set('n', key, follow, { buffer = buf, desc = 'Follow the link' })
  end
  vim.keymap.set('n', '<Tab>', function() step(1) end, { buffer = buf, desc = 'Next link' })
  vim.keymap.set('n', '<S-Tab>', function() step(-1) end, { buffer = buf, desc = 'Previous link' })
end

local function shrink(buf, window)
  local widest = vim.iter(vim.api.nvim_buf_get_lines(buf, 0, -1, false)):fold(1, function(most, line)
    return math.max(most, line:find('^─') and 0 or vim.fn.strdisplaywidth(line))
  end)
  local width = math.min(widest, vim.api.nvim_win_get_width(window))
  for row, line in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, false)) do
    if line:find('^─') and line:gsub('─', '') == '' then
      vim.api.nvim_buf_set_text(buf, row - 1, 0, row - 1, #line, { ('─'):rep(width) })
    end
  end
  vim.api.nvim_win_set_width(window, width)
  local height = vim.api.nvim_win_text_height(window, {}).all
  vim.api.nvim_win_set_height(window, math.min(height, vim.api.nvim_win_get_height(window)))
end

--- Leaves only the text of each link, if `buf` is the hover of a buffer that the server is attached to.
function M.adopt(buf)
  local window = vim.fn.bufwinid(buf)
  local source = window ~= -1 and vim.w[window]['textDocument/hover']
  if not source or #vim.lsp.get_clients({ name = 'claimant', bufnr = source }) == 0 then
    return
  end
  local is_parsed, links = pcall(markdown.links_in, buf)
  if not is_parsed or #links == 0 then
    return markdown.hide_escapes(buf)
  end
  local targets = {}
  vim.bo[buf].modifiable = true
  for _, link in ipairs(links) do
    vim.api.nvim_buf_set_text(buf, link.row, link.first, link.row, link.last, { link.text })
    local options = { end_col = link.first + #link.text, hl_group = 'ClaimantLink' }
    targets[vim.api.nvim_buf_set_extmark(buf, namespace, link.row, link.first, options)] = link.target
  end
  markdown.hide_escapes(buf)
  shrink(buf, window)
  vim.bo[buf].modifiable = false
  vim.wo[window][0].concealcursor = 'n'
  map_keys(buf, window, targets)
end

return M
