--- Finding the `claimant` program.
local M = {}

local WINDOWS = vim.fn.has('win32') == 1

M.PATH_SEPARATOR = WINDOWS and ';' or ':'

--- PATH, then where uv, pipx and pip put programs: an editor started from a desktop often lacks those.
--- Relative folders are left out, since there a repository could supply its own program.
function M.folders()
  local found = vim.split(vim.env.PATH or '', M.PATH_SEPARATOR, { trimempty = true })
  for _, name in ipairs({ 'UV_TOOL_BIN_DIR', 'PIPX_BIN_DIR', 'XDG_BIN_HOME' }) do
    found[#found + 1] = vim.env[name]
  end
  local usual = { '~/.local/bin', '~/Library/Python/3.*/bin', '~/AppData/Roaming/Python/Python3*/Scripts' }
  for _, pattern in ipairs(usual) do
    vim.list_extend(found, vim.fn.glob(pattern, true, true))
  end
  return vim.tbl_filter(function(folder)
    return vim.fn.isabsolutepath(folder) == 1
  end, vim.list_extend(found, { '/opt/homebrew/bin', '/usr/local/bin' }))
end

local function file_name(name)
  return WINDOWS and name .. '.exe' or name
end

--- @return string[] paths Each program of that name in `folders`.
function M.all_named(name, folders)
  return vim.iter(folders):map(function(folder)
    local path = vim.fs.joinpath(folder, file_name(name))
    return vim.fn.executable(path) == 1 and path or nil
  end):totable()
end

--- A program of a virtual environment.
function M.inside(environment, name)
  return vim.fs.joinpath(environment, WINDOWS and 'Scripts' or 'bin', file_name(name))
end

--- The folder of the environments that `:Claimant install` makes.
function M.storage()
  return vim.fs.joinpath(vim.fn.stdpath('data'), 'claimant')
end

--- The file that names the environment in use. An environment cannot be moved, so this is what is replaced.
function M.pointer()
  return vim.fs.joinpath(M.storage(), 'current')
end

--- @return string? environment
function M.installed()
  local name = vim.fn.filereadable(M.pointer()) == 1 and vim.fn.readfile(M.pointer())[1]
  return name and vim.fs.joinpath(M.storage(), name) or nil
end

--- @return string?
function M.find()
  local own = M.installed() and M.inside(M.installed(), 'claimant')
  return own and vim.fn.executable(own) == 1 and own or M.all_named('claimant', M.folders())[1]
end

--- Where uv and pipx would install it: a bare name could resolve inside the repository.
function M.expected()
  return vim.fs.normalize('~/.local/bin/claimant')
end

return M
