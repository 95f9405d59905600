--- Finding the `claimant` program.
local M = {}

local WINDOWS = vim.fn.has('win32') == 1

M.INSTALL = 'Install it with `uv tool install .` or `pipx install .` in a clone of Claimant, '
  .. 'or name it: require("claimant").setup({ cmd = "/path/to/claimant" }).'

--- PATH, then where uv, pipx and pip put programs: an editor started from a desktop often lacks those.
local function folders()
  local found = vim.split(vim.env.PATH or '', WINDOWS and ';' or ':', { trimempty = true })
  for _, name in ipairs({ 'UV_TOOL_BIN_DIR', 'PIPX_BIN_DIR', 'XDG_BIN_HOME' }) do
    found[#found + 1] = vim.env[name]
  end
  local usual = { '~/.local/bin', '~/Library/Python/3.*/bin', '~/AppData/Roaming/Python/Python3*/Scripts' }
  for _, pattern in ipairs(usual) do
    vim.list_extend(found, vim.fn.glob(pattern, true, true))
  end
  return vim.list_extend(found, { '/opt/homebrew/bin', '/usr/local/bin' })
end

--- `exepath()` would also try relative folders, where a repository could supply its own program.
--- @return string?
function M.find()
  for _, folder in ipairs(folders()) do
    local path = vim.fs.joinpath(folder, WINDOWS and 'claimant.exe' or 'claimant')
    if vim.fn.isabsolutepath(path) == 1 and vim.fn.executable(path) == 1 then
      return path
    end
  end
end

--- Where uv and pipx would install it: a bare name could resolve inside the repository.
function M.expected()
  return vim.fs.normalize('~/.local/bin/claimant')
end

return M
