--- The status line's text, from what `claimant.watch` remembers.
local lsp = require('claimant.lsp')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local function thousands(number)
  return number < 1000 and tostring(number) or (('%.1fk'):format(number / 1000):gsub('%.0k', 'k'))
end

local function tokens(cost)
  if not cost.tokens then
    return 'cannot assemble'
  end
  return thousands(cost.tokens) .. (cost.budget and '/' .. thousands(cost.budget) or '') .. ' tokens'
end

local function claims(state)
  local standing, judged, is_known = 0, 0, false
  for _, counted in pairs(state.claims) do
    is_known = is_known or counted.standing ~= nil
    standing, judged = standing + (counted.standing or 0), judged + (counted.judged or 0)
  end
  if not is_known then
    return 'analysing…'
  end
  local count = standing == 0 and 'no claims' or ui.counted(standing, 'claim')
  if judged == 0 then
    return count
  end
  return count .. (judged < standing and (', %d to judge'):format(standing - judged) or ', all judged')
end

local function gaps(state)
  local names = {}
  for _, counted in vim.spairs(state.claims) do
    vim.list_extend(names, counted.not_analysed or {})
  end
  local more = #names > 1 and (' and %d more'):format(#names - 1) or ''
  return names[1] and ('%s%s not analysed'):format(vim.fs.basename(names[1]), more)
end

local function of_workspace(client)
  local state = watch.known(client)
  local active, stale = vim.tbl_filter(watch.is_active, state.pins), 0
  for _, pin in ipairs(active) do
    stale = stale + (watch.is_stale(pin) and 1 or 0)
  end
  local parts = { #watch.stopped(client) > 0 and 'analysis stopped' or claims(state), state.flow }
  parts[#parts + 1] = #active > 0 and ui.counted(#active, 'pin') or nil
  parts[#parts + 1] = stale > 0 and ('%d stale'):format(stale) or nil
  if state.cost and #active > 0 then
    parts[#parts + 1] = state.cost.left_out > 0 and ('%d left out'):format(state.cost.left_out) or nil
    parts[#parts + 1] = tokens(state.cost)
  end
  parts[#parts + 1] = gaps(state)
  return table.concat(parts, ' · ')
end

local function text()
  local install = package.loaded['claimant.install']
  if install and install.progress() then
    return 'installing ' .. install.progress()
  end
  local buf = vim.api.nvim_get_current_buf()
  local shown = require('claimant.requests').shown_in(buf)
  local client = shown and shown.client or vim.lsp.get_clients({ name = 'claimant', bufnr = buf })[1]
  if client and not client:is_stopped() then
    return of_workspace(client)
  end
  return vim.bo[buf].filetype == 'python' and lsp.is_file(buf) and lsp.trouble() or nil
end

function M.line()
  local said = text()
  -- Status-line plugins would read a `%` in a file's name as an item.
  return said and 'Claimant: ' .. said:gsub('[%%%c]', '') or ''
end

return M
