--- Filling a new virtual environment with the server, and saying why that failed.
local program = require('claimant.program')

local M = {}

local OLDEST_MINOR = 11
local GET_PYTHON = ('Install Python 3.%d or later, or uv, and run :Claimant install again.'):format(OLDEST_MINOR)
local NETWORK_ERRORS = {
  'newconnectionerror', 'connection broken', 'connection refused', 'timed out', 'name resolution', 'proxyerror',
  'dns error', 'error sending request', 'failed to fetch', 'network is unreachable', 'certificate',
}

--- @class claimant.Installation
--- @field source string The checkout or the wheel.
--- @field environment string
--- @field tools { uv?: string, pythons: string[] }
--- @field run fun(command: string[]): boolean, string Waits, and gives whether it succeeded and its output.
--- @field progress fun(step: integer, doing: string)

M.COUNT = 3

local function last_error(output)
  local lines = vim.split(vim.trim(output), '%s*\n%s*')
  return vim.iter(lines):rfind(function(line)
    return line:lower():find('^error')
  end) or lines[#lines]
end

local function why_not_installed(output)
  local lower = output:lower()
  if lower:find('no space left', 1, true) then
    return ('The disk that holds %s is full.'):format(program.storage())
  elseif vim.iter(NETWORK_ERRORS):any(function(text) return lower:find(text, 1, true) end) then
    return 'The package index could not be reached. Check the network and your proxy, and run :Claimant install again.'
  end
  return 'Its packages could not be installed: ' .. last_error(output)
end

--- Ruff goes beside the server, where it is found when the settings ask for its findings.
--- @param job claimant.Installation
--- @return string? problem
local function fill(job, installer, with)
  job.progress(2, 'fetching its packages with ' .. with)
  local installed, output = job.run(vim.list_extend(installer, { job.source, 'ruff' }))
  if not installed then
    return why_not_installed(output)
  end
  job.progress(3, 'checking that it runs')
  local runs, said = job.run({ program.inside(job.environment, 'claimant'), '--version' })
  return not runs and 'It does not run: ' .. last_error(said) or nil
end

local function with_uv(job)
  local uv, wanted = job.tools.uv, ('>=3.%d'):format(OLDEST_MINOR)
  job.progress(1, 'making an environment with uv')
  local made, output = job.run({ uv, 'venv', '--no-project', '--python', wanted, job.environment })
  if not made then
    return ('uv could not make an environment (%s). %s'):format(last_error(output), GET_PYTHON)
  end
  -- Without a refresh, uv would reuse what it built from the checkout before that was updated.
  local python = program.inside(job.environment, 'python')
  return fill(job, { uv, 'pip', 'install', '--compile-bytecode', '--refresh-package', 'claimant', '--python', python }, 'uv')
end

--- @return string? problem
--- @return boolean is_tried Whether any Python was fit to install with.
local function with_python(job)
  local too_old, without_venv
  for _, python in ipairs(job.tools.pythons) do
    local runs, said = job.run({ python, '--version' })
    local version, major, minor = said:match('Python ((%d+)%.(%d+))')
    if runs and version and (tonumber(major) < 3 or tonumber(minor) < OLDEST_MINOR) then
      too_old = too_old or ('%s is Python %s, which is too old. %s'):format(python, version, GET_PYTHON)
    elseif runs and version then
      job.progress(1, 'making an environment with Python ' .. version)
      local made, output = job.run({ python, '-I', '-m', 'venv', '--clear', job.environment })
      if made then
        local pip = { program.inside(job.environment, 'python'), '-I', '-m', 'pip' }
        return fill(job, vim.list_extend(pip, { 'install', '--no-input', '--disable-pip-version-check' }), 'pip'), true
      elseif output:find('ensurepip') or output:find('No module named') then
        local advice = 'Install it (on Debian and Ubuntu, python%s-venv) or uv, and run :Claimant install again.'
        without_venv = without_venv or ('%s has no venv module. ' .. advice):format(python, version)
      else
        without_venv = without_venv or ('%s could not make an environment: %s'):format(python, last_error(output))
      end
    end
  end
  return without_venv or too_old or 'No Python was found outside the workspace. ' .. GET_PYTHON, false
end

--- pip is tried after uv has failed, because uv does not read pip's settings, such as a company's index.
--- @param job claimant.Installation
--- @return string? problem
function M.install(job)
  local uv_problem = job.tools.uv and with_uv(job)
  if job.tools.uv and not uv_problem then
    return nil
  end
  local problem, is_tried = with_python(job)
  return not is_tried and uv_problem or problem
end

return M
