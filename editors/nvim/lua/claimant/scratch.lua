--- Read-only buffers for the graph, the preview, verdicts and replies.
local markdown = require('claimant.markdown')
local ui = require('claimant.ui')

local M = {}

local buffers = {}
local subjects = {}

--- What a scratch buffer shows, for the verbs that are run in it.
--- @class claimant.About
--- @field session? claimant.Session
--- @field file? integer|string The buffer or the file that was verified, reported on or submitted.
--- @field preview? table The result that a preview shows.
--- @field fingerprint? string Of the key that signed what was verified.
--- @field flow? string The flow that a preview is of.
--- @field pin? string The uid of the pin that a diff is of.
--- @field pins? table<integer, string> The uid on each line of the graph.

--- @return claimant.About
function M.about(buf)
  return vim.api.nvim_buf_is_loaded(buf) and subjects[buf] or {}
end

local function write(buf, from, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, from, -1, false, lines)
  vim.bo[buf].modifiable = false
end

--- @return integer? buf
function M.visible(name)
  return buffers[name] and vim.api.nvim_buf_is_loaded(buffers[name]) and buffers[name] or nil
end

--- Replaces the text, and leaves the cursor where it is.
function M.refill(buf, text)
  local lines = vim.split(text:gsub('\n$', ''), '\r?\n')
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, false)) then
    write(buf, 0, lines)
  end
end

local function filled(name, text, about)
  local buf = M.visible(name)
  if not buf then
    buf = vim.api.nvim_create_buf(false, true)
    buffers[name] = buf
    vim.api.nvim_buf_set_name(buf, 'claimant://' .. name)
    vim.bo[buf].bufhidden = 'wipe'
    -- The text quotes the repository, which must not set options.
    vim.bo[buf].modeline = false
    vim.keymap.set('n', 'q', '<C-w>c', { buffer = buf, nowait = true, desc = 'Close' })
  end
  subjects[buf] = about
  M.refill(buf, text)
  return buf
end

--- Shows `text` in the one buffer of that name, and moves there.
--- @param about? claimant.About
--- @return integer buf
function M.show(name, text, filetype, about)
  local buf = filled(name, text, about)
  local window = vim.fn.bufwinid(buf)
  if window == -1 then
    vim.cmd('botright sbuffer ' .. buf)
  else
    vim.api.nvim_set_current_win(window)
  end
  vim.bo[buf].filetype = filetype or ''
  return buf
end

--- The same for Markdown that is written for people, whose markup is hidden.
--- @param about? claimant.About
function M.show_page(name, text, about)
  local buf = M.show(name, text, 'markdown', about)
  pcall(vim.treesitter.start, buf)
  markdown.hide_escapes(buf)
  for option, value in pairs({ conceallevel = 2, concealcursor = 'n', linebreak = true, breakindent = true, wrap = true }) do
    vim.wo[0][0][option] = value
  end
  ui.fit_window()
  return buf
end

--- Two texts in Neovim's own diff, in a tab page of their own.
--- @param sides { name: string, title: string, text: string }[]
--- @param about claimant.About
function M.compare(sides, filetype, about)
  for index, side in ipairs(sides) do
    local buf = filled(side.name, side.text, about)
    vim.cmd((index == 1 and 'tab sbuffer ' or 'rightbelow vertical sbuffer ') .. buf)
    vim.bo[buf].filetype = filetype or ''
    vim.wo[0][0].winbar = ui.as_status_text(side.title)
    vim.cmd.diffthis()
    vim.wo[0][0].foldenable, vim.wo[0][0].foldcolumn = false, '0'
    -- Its lines are not numbered as in the file.
    vim.wo[0][0].number, vim.wo[0][0].relativenumber = false, false
    vim.keymap.set('n', 'q', '<Cmd>tabclose<CR>', { buffer = buf, nowait = true, desc = 'Close the diff' })
  end
end

local replies = {}

--- Begins a command's reply afresh. Its buffer opens with the first piece; closing it calls `on_close`.
function M.expect_reply(command, about, on_close)
  replies[command] = { about = about, on_close = on_close }
end

function M.stream(command, text)
  local reply = replies[command] or {}
  replies[command] = reply
  if not reply.buf or not reply.on_close and not vim.api.nvim_buf_is_loaded(reply.buf) then
    reply.buf = M.show('reply', '', 'markdown', reply.about)
    if reply.on_close then
      vim.api.nvim_create_autocmd('BufWipeout', { buffer = reply.buf, callback = reply.on_close })
    end
  end
  if vim.api.nvim_buf_is_loaded(reply.buf) then
    local last = vim.api.nvim_buf_get_lines(reply.buf, -2, -1, false)[1]
    write(reply.buf, -2, vim.split(last .. text, '\r?\n'))
  end
end

return M
