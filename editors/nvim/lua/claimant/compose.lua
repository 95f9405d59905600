--- Text of several lines, written in a buffer of its own.
local ui = require('claimant.ui')

local M = {}

local HEIGHT = 8

--- `:write` hands over the text and closes the buffer; `:quit!` calls nothing.
--- @param on_text fun(text: string)
function M.open(question, text, on_text)
  local origin, buf = vim.api.nvim_get_current_win(), vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, 'claimant://reason/' .. buf)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text or '', '\r?\n'))
  for name, value in pairs({ buftype = 'acwrite', bufhidden = 'wipe', modeline = false, modified = false }) do
    vim.bo[buf][name] = value
  end
  local window = vim.api.nvim_open_win(buf, true, { split = 'below', win = -1, height = HEIGHT })
  vim.bo[buf].filetype = 'text'
  vim.wo[window][0].linebreak = true
  vim.wo[window][0].winbar = ui.as_status_text(question) .. '%=%#Comment#:w saves · :q! cancels'
  vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buf), 0 })
  if vim.api.nvim_get_current_line() == '' then
    vim.cmd.startinsert()
  end
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    buffer = buf,
    once = true,
    callback = function()
      local written = vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), '\n'))
      vim.bo[buf].modified = false
      -- `:wq` has yet to close the window.
      vim.schedule(function()
        if vim.api.nvim_buf_is_valid(buf) then
          vim.api.nvim_buf_delete(buf, { force = true })
        end
        if vim.api.nvim_win_is_valid(origin) then
          vim.api.nvim_set_current_win(origin)
        end
        on_text(written)
      end)
    end,
  })
end

--- @return string? start If `text` ends with a backslash, which asks for more lines: the text so far.
function M.continued(text)
  local start = text and text:match('^(.-)%s*\\$')
  return start and (start == '' and '' or start .. '\n')
end

--- Asks on one line, unless the text has several already or the answer ends with a backslash.
function M.ask(question, text, on_text)
  if text and text:find('\n') then
    return M.open(question, text, on_text)
  end
  ui.ask(question .. ' (\\ for more lines)', text, function(answer)
    if M.continued(answer) then
      return M.open(question, M.continued(answer), on_text)
    end
    on_text(answer)
  end)
end

return M
