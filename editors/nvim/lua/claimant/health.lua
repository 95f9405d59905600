--- `:checkhealth claimant`
local lsp = require('claimant.lsp')

local M = {}

local health = vim.health
local TIMEOUT_MS = 60000

--- The command line without `lsp`, which also suits `python -m lsp_server lsp`.
local function run_program(cmd, argument)
  local command = vim.iter(cmd):filter(function(word)
    return word ~= 'lsp' and word ~= '--stdio'
  end):totable()
  table.insert(command, argument)
  local done = vim.system(command, { text = true }):wait(TIMEOUT_MS)
  return done.code == 0, vim.trim((done.stdout or '') .. (done.stderr or ''))
end

local function check_program(cmd)
  local runs, version = run_program(cmd, '--version')
  if not runs then
    return health.error(('%s does not run: %s'):format(cmd[1], version), 'Run :Claimant install.')
  end
  health.ok(('%s (%s)'):format(version, cmd[1]))
  local installed = require('claimant.program').installed()
  if installed and vim.startswith(cmd[1], installed) then
    local day = os.date('%Y-%m-%d', vim.fn.getftime(installed))
    health.info(('It was installed on %s. After updating the plugin, run :Claimant install again.'):format(day))
  end
  local sound, report = run_program(cmd, 'doctor')
  health[sound and 'ok' or 'warn']('`claimant doctor` says:\n' .. report)
end

local function check_clients()
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('claimant') then
    health.warn('Claimant is not enabled.', 'Call require("claimant").setup() or vim.lsp.enable("claimant").')
  end
  local clients = vim.lsp.get_clients({ name = 'claimant' })
  for _, client in ipairs(clients) do
    health.ok('Running for ' .. (client.root_dir or 'files outside any workspace'))
    for _, reason in ipairs(require('claimant.watch').stopped(client)) do
      health.error('The analysis has stopped: ' .. reason)
    end
  end
  if #clients == 0 then
    health.info('Not running. It starts with a Python file, or any file of a repository.')
  end
  if #vim.lsp.get_clients({ name = 'ruff' }) > 0 then
    health.info("Ruff's server is running too, and shows its findings even where Claimant refutes them. "
      .. 'See :help claimant-overlap.')
  end
end

function M.check()
  health.start('Claimant')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('Claimant needs Neovim 0.11 or later.')
  end
  local problem, cmd = lsp.missing(), vim.lsp.config.claimant.cmd
  if problem then
    return health.error(problem)
  elseif type(cmd) == 'table' then
    check_program(cmd)
  end
  check_clients()
  if vim.fn.has('clipboard') == 0 then
    health.info('There is no clipboard tool, so :Claimant copy uses the unnamed register.')
  end
end

return M
