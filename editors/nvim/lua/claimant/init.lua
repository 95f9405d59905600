--- The public functions. Every other module is private.
local M = {}

--- @class claimant.Options
--- @field cmd? string|string[] The `claimant` program, or the whole command line of the server.
--- @field signs? boolean Mark pinned lines in the sign column.
--- @field labels? boolean Show a pin's id and reason after its first line.
--- @field lenses? boolean Show a handler's routes in a code lens.

--- @param options? claimant.Options
function M.setup(options)
  options = options or {}
  vim.cmd.runtime('plugin/claimant.lua')
  if vim.fn.has('nvim-0.11') == 0 then
    return
  end
  vim.validate('cmd', options.cmd, { 'string', 'table' }, true)
  vim.validate('signs', options.signs, 'boolean', true)
  vim.validate('labels', options.labels, 'boolean', true)
  vim.validate('lenses', options.lenses, 'boolean', true)

  require('claimant.marks').configure(options)
  local cmd = options.cmd
  if type(cmd) == 'string' then
    cmd = { vim.fs.normalize(cmd), 'lsp' }
  end
  if cmd then
    vim.lsp.config('claimant', { cmd = cmd })
  end
  if options.lenses == false then
    vim.lsp.config('claimant', { settings = { claimant = { routeLenses = false, pinLenses = true } } })
  end
  vim.lsp.enable('claimant')
  -- A plugin manager may call this after files have been opened.
  require('claimant.lsp').attach_open_buffers()
end

--- The claims, the current flow, its pins and the token budget, from memory.
--- @return string
function M.statusline()
  return require('claimant.status').line()
end

return M
