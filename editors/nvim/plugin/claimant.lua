if vim.g.loaded_claimant then
  return
end
vim.g.loaded_claimant = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Claimant needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Claimant', function(call)
  require('claimant.command').run(call)
end, {
  desc = 'Claims, sinks, traces, routes, evidence and bundles',
  nargs = '*',
  range = true,
  bang = true,
  complete = function(lead, line, cursor)
    return require('claimant.command').complete(lead, line:sub(1, cursor))
  end,
})

for _, verb in ipairs(require('claimant.verbs')) do
  local plug = ('<Plug>(claimant-%s)'):format(verb.name)
  vim.keymap.set('n', plug, ('<Cmd>Claimant %s<CR>'):format(verb.name), { desc = verb.summary })
  if verb.ranged then
    vim.keymap.set('x', plug, (':Claimant %s<CR>'):format(verb.name), { desc = verb.summary, silent = true })
  end
end

local group = vim.api.nvim_create_augroup('claimant', {})

-- Neovim passes over a server that it cannot find without a word.
vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = 'python',
  callback = function()
    require('claimant.lsp').warn_if_missing()
  end,
})

-- A hover's window is finished only after its file type is set.
vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = 'markdown',
  callback = function(event)
    if vim.bo[event.buf].buftype == 'nofile' then
      vim.schedule(function()
        require('claimant.hover').adopt(event.buf)
      end)
    end
  end,
})

vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'claimant' then
      require('claimant.watch').attached(client, event.buf)
      require('claimant.lenses').attached(client, event.buf)
    end
  end,
})
