--- Messages, questions and the clipboard. A dismissed question calls nothing.
local M = {}

local PREFIX = 'Claimant: '
local LEAST_ROOM = 40
local OPENER_CHECKS, OPENER_CHECK_MS = 20, 250

local function notify(message, level)
  -- A prompt still on the command line would turn the message into "Press ENTER".
  vim.cmd.redraw()
  vim.notify(PREFIX .. message, level)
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

--- At most `width` cells of `text`: its start, or with `keep_end` its end.
function M.shortened(text, width, keep_end)
  if not width or vim.fn.strdisplaywidth(text) <= width then
    return text
  end
  local kept, characters = '', vim.fn.strchars(text)
  for count = math.min(width - 1, characters), 0, -1 do
    kept = vim.fn.strcharpart(text, keep_end and characters - count or 0, count)
    if vim.fn.strdisplaywidth(kept) < width then
      break
    end
  end
  -- Part of a folder's name says nothing.
  return keep_end and '…' .. (kept:match('/.+') or kept) or kept .. '…'
end

--- For a message that comes again and again, and so must not cost a "Press ENTER". Whole sentences go first.
--- @param ending? string What must be said after it.
function M.say_briefly(message, ending)
  -- A plugin that replaces `vim.notify` has room for all of it.
  if not debug.getinfo(vim.notify, 'S').source:find('vim/_') then
    return M.say(message .. (ending or ''))
  end
  local text, room = M.one_line(message), math.max(vim.v.echospace - #PREFIX - #(ending or ''), LEAST_ROOM)
  while vim.fn.strdisplaywidth(text) > room and text:find('%. %u') do
    text = text:match('^(.*%.) %u')
  end
  if ending and vim.fn.strdisplaywidth(text) > room then
    -- The verb is at the start, and the place at the end.
    local verb, rest = text:match('^(%S*%s?)(.*)$')
    text = verb .. M.shortened(rest, math.max(room - #verb, 1), true)
  end
  M.say(M.shortened(text, room) .. (ending or ''))
end

--- For 'winbar', which would read a `%` as an item.
function M.as_status_text(text)
  return (M.one_line(text):gsub('%%', '%%%%'))
end

function M.counted(number, noun)
  return ('%d %s%s'):format(number, noun, number == 1 and '' or 's')
end

--- Sizes the current window to its text, wrapped lines included, up to a share of the screen.
--- @param share? number By default, a half.
function M.fit_window(share)
  local height = vim.api.nvim_win_text_height(0, {}).all
  vim.api.nvim_win_set_height(0, math.min(math.max(height, 3), math.floor(vim.o.lines * (share or 0.5))))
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
  }, function(item, index)
    -- By its index, since some pickers hand back a copy.
    if item then
      on_choice(items[index] or item)
    end
  end)
end

--- @param choice { label: string, description?: string }
function M.described(choice)
  local has_more = choice.description and choice.description ~= ''
  return has_more and ('%s · %s'):format(choice.label, choice.description) or choice.label
end

--- Among the server's choices, each with a `label` and a `value`.
function M.choose(question, choices, on_value)
  M.pick(question, choices, M.described, function(choice)
    on_value(choice.value)
  end)
end

--- One of `items`, or with `offers_all` all of them.
--- @param on_items fun(items: table[])
function M.pick_some(question, items, label, offers_all, on_items)
  local offered = vim.list_extend(vim.list_slice(items), offers_all and { items } or {})
  M.pick(question, offered, function(item)
    return item == items and ('All %d'):format(#items) or label(item)
  end, function(item)
    on_items(item == items and items or { item })
  end)
end

--- Opens a file or an address outside Neovim, or says where it is.
--- @param said? string What to say first.
function M.open(target, said)
  local function give_up()
    M.warn(vim.trim(('%s\nNothing here could open it. It is at %s'):format(said or '', target)))
  end
  local opener, problem = vim.ui.open(target)
  if problem then
    return give_up()
  elseif said then
    M.say(said)
  end
  -- An opener with no browser to hand the file to fails at once, while one that is the browser stays.
  local function check(left)
    if opener:is_closing() then
      return opener:wait().code ~= 0 and give_up()
    elseif left > 0 then
      vim.defer_fn(function() check(left - 1) end, OPENER_CHECK_MS)
    end
  end
  if opener and opener.is_closing then
    check(OPENER_CHECKS)
  end
end

function M.confirm(question, action, on_yes)
  M.pick(question, { action }, tostring, on_yes)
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
