local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

function M.run(call)
  local operation = call.words[1]
  if not operation then
    return ui.fail('Name an operation, such as :Claimant run evidence.why id=100. <Tab> lists them.')
  end
  local arguments = requests.arguments_from(vim.list_slice(call.words, 2))
  if arguments then
    requests.open_project(call.buf, function(session)
      session:run(operation, arguments, function(result)
        require('claimant.scratch').show('result', vim.inspect(result), 'lua')
      end)
    end)
  end
end

function M.restart(call)
  require('claimant.lsp').restart(call.buf)
end

function M.install(call)
  local lsp, wheel = require('claimant.lsp'), call.text ~= '' and table.concat(call.words, ' ') or nil
  require('claimant.install').start(wheel, lsp.workspaces(), require('claimant.watch').changed, lsp.use_installed)
end

function M.log(call)
  local path = call.text == 'install' and require('claimant.install').log_path() or vim.lsp.log.get_filename()
  vim.cmd('botright split | view + ' .. vim.fn.fnameescape(path))
end

return M
