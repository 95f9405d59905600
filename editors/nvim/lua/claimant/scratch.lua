--- Read-only buffers for the graph, the preview, verdicts and replies.
local M = {}

local buffers = {}
local subjects = {}

--- What a scratch buffer shows, for the verbs that are run in it.
--- @class claimant.About
--- @field session? claimant.Session
--- @field file? integer|string The buffer or the file that was verified, reported on or submitted.
--- @field preview? table The result that a preview shows.

--- @return claimant.About
function M.about(buf)
  return subjects[buf] or {}
end

local function write(buf, from, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, from, -1, false, lines)
  vim.bo[buf].modifiable = false
end

local function existing(name)
  return buffers[name] and vim.api.nvim_buf_is_loaded(buffers[name]) and buffers[name] or nil
end

--- Shows `text` in the one buffer of that name, and moves there.
--- @param about? claimant.About
--- @return integer buf
function M.show(name, text, filetype, about)
  local buf = existing(name)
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
  write(buf, 0, vim.split(text:gsub('\n$', ''), '\n'))
  local window = vim.fn.bufwinid(buf)
  if window == -1 then
    vim.cmd('botright sbuffer ' .. buf)
  else
    vim.api.nvim_set_current_win(window)
  end
  vim.bo[buf].filetype = filetype or ''
  return buf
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
