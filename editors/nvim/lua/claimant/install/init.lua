--- `:Claimant install`. The server in use is replaced only once the new one has run.
local program = require('claimant.program')
local steps = require('claimant.install.steps')
local ui = require('claimant.ui')

local M = {}

--- An environment this young may be one that another Neovim is still filling.
local ABANDONED_AFTER_SECONDS = 3600

--- @type { environment: string, step: integer, process?: vim.SystemObj, is_cancelled?: boolean }?
local running

function M.log_path()
  return vim.fs.joinpath(vim.fn.stdpath('log'), 'claimant-install.log')
end

--- @return string? progress Such as `2/3`.
function M.progress()
  return running and ('%d/%d'):format(running.step, steps.COUNT)
end

--- @return string? source Nil after a complaint.
local function source_of(wheel)
  if wheel then
    local path = vim.fs.abspath(vim.fs.normalize(wheel))
    if not vim.endswith(path, '.whl') or vim.fn.filereadable(path) == 0 then
      return ui.fail(('%s is not a wheel. Name a .whl file, or nothing to install from the checkout.'):format(wheel))
    end
    return path
  end
  local this_file = assert(vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2)))
  local checkout = vim.fs.normalize(this_file, { expand_env = false }):match('^(.*)/editors/nvim/lua/')
  if not (checkout and vim.uv.fs_stat(checkout .. '/lsp_server')) then
    return ui.fail("The plugin is not inside Claimant's checkout. Name a wheel: :Claimant install FILE.whl")
  end
  return checkout
end

local function log(text)
  vim.fn.writefile(vim.split(text, '\r?\n', { trimempty = true }), M.log_path(), 'a')
end

--- A package index's address can hold a password or a token.
local function without_credentials(text)
  return (text:gsub('://[^/%s]+@', '://****@'))
end

--- Runs a command from the installing coroutine, which waits while the editor goes on.
local function run(command, variables)
  local thread = coroutine.running()
  log('$ ' .. table.concat(command, ' '))
  local options = { cwd = program.storage(), env = variables, clear_env = true, text = true }
  local started, process = pcall(vim.system, command, options, vim.schedule_wrap(function(done)
    assert(coroutine.resume(thread, done))
  end))
  running.process = started and process or nil
  local done = started and coroutine.yield() or { code = 1, stderr = process }
  local output = without_credentials((done.stdout or '') .. (done.stderr or ''))
  log(output)
  if running.is_cancelled then
    error('It was cancelled.', 0)
  end
  return done.code == 0 and done.signal == 0, output
end

--- The one before stays, since another Neovim may be running it.
local function make_current(environment)
  local before, draft = program.installed(), environment .. '/current'
  vim.fn.writefile({ vim.fs.basename(environment) }, draft)
  assert(vim.uv.fs_rename(draft, program.pointer()))
  for name in vim.fs.dir(program.storage()) do
    local path, made = vim.fs.joinpath(program.storage(), name), tonumber(name:match('^server%-(%d+)%-'))
    if made and os.time() - made > ABANDONED_AFTER_SECONDS and path ~= before and path ~= environment then
      vim.fn.delete(path, 'rf')
    end
  end
end

local function install(source, tools, on_change)
  vim.fn.mkdir(program.storage(), 'p')
  vim.fn.mkdir(vim.fs.dirname(M.log_path()), 'p')
  vim.fn.writefile({}, M.log_path())
  local problem = steps.install({
    source = source,
    environment = running.environment,
    tools = tools,
    run = function(command)
      return run(command, tools.variables)
    end,
    progress = function(step, doing)
      running.step = step
      ui.say(('Installing the server (%s): %s…'):format(M.progress(), doing))
      on_change()
    end,
  })
  if not problem then
    make_current(running.environment)
  end
  return problem
end

local function cancel()
  if running and running.process then
    running.is_cancelled = true
    running.process:kill('sigterm')
  end
end

vim.api.nvim_create_autocmd('VimLeavePre', {
  group = vim.api.nvim_create_augroup('claimant.install', {}),
  callback = function()
    cancel()
    vim.wait(2000, function()
      return not running
    end)
  end,
})

--- @param wheel? string
--- @param workspaces string[] Folders whose programs must not be run.
--- @param on_change function Called whenever `progress` changes.
function M.start(wheel, workspaces, on_change, on_installed)
  if running then
    return ui.confirm('The server is being installed.', 'Cancel the installation', cancel)
  end
  local source = source_of(wheel)
  if not source then
    return
  end
  local tools = require('claimant.install.tools').outside(workspaces)
  local name = ('server-%d-%x'):format(os.time(), vim.uv.hrtime() % 2 ^ 32)
  running = { environment = vim.fs.joinpath(program.storage(), name), step = 1 }
  coroutine.wrap(function()
    local _, problem = pcall(install, source, tools, on_change)
    local finished = running
    if problem then
      vim.fn.delete(finished.environment, 'rf')
    end
    running = nil
    on_change()
    if finished.is_cancelled then
      ui.say('The installation was cancelled, and nothing has changed.')
    elseif problem then
      ui.fail(('The server was not installed. %s\n:Claimant log install has the details.'):format(problem))
    else
      on_installed()
    end
  end)()
end

return M
