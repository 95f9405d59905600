--- Messages, questions and the clipboard. A dismissed question calls nothing.
local M = {}

local function notify(message, level)
  -- A prompt still on the command line would turn the message into "Press ENTER".
  vim.cmd.redraw()
  vim.notify('Claimant: ' .. message, level)
end

function M.say(message)
  notify(message, vim.log.levels.INFO)
end

function M.warn(message)
  notify(message, vim.log.levels.WARN)
end

--- Scheduled, since inside a command an error message is thrown, with a traceback.
function M.fail(message)
  vim.schedule(function()
    notify(message, vim.log.levels.ERROR)
  end)
end

function M.one_line(text)
  return vim.trim((text:gsub('[%s%c]+', ' ')))
end

function M.counted(number, noun)
  return ('%d %s%s'):format(number, noun, number == 1 and '' or 's')
end

--- Sizes the current window to its text, wrapped lines included, up to half of the screen.
function M.fit_window()
  local height = vim.api.nvim_win_text_height(0, {}).all
  vim.api.nvim_win_set_height(0, math.min(math.max(height, 3), math.floor(vim.o.lines / 2)))
end

function M.ask(question, default, on_answer)
  local prompt = M.one_line(question):gsub('([^?:.])$', '%1:') .. ' '
  vim.ui.input({ prompt = prompt, default = default }, function(answer)
    if answer then
      on_answer(answer)
    end
  end)
end

function M.pick(question, items, label, on_choice)
  vim.ui.select(items, {
    prompt = M.one_line(question),
    kind = 'claimant',
    format_item = function(item)
      return M.one_line(label(item))
    end,
  }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

--- @return string destination In words.
function M.copy(text)
  vim.fn.setreg('"', text)
  if vim.fn.has('clipboard') == 0 then
    return 'the unnamed register (there is no clipboard tool)'
  end
  vim.fn.setreg('+', text)
  return 'the clipboard'
end

return M
