--- The user's own uv and Python, and the environment to run them in. Nothing here comes from a workspace.
local program = require('claimant.program')

local M = {}

local PYTHONS = { 'python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11', 'py' }
--- These would lead uv or Python to a project's environment or modules.
local PROJECT_VARIABLES = { 'VIRTUAL_ENV', 'CONDA_PREFIX', 'PYTHONHOME', 'PYTHONPATH', 'PYENV_DIR', 'UV_PYTHON', 'PWD' }

local function real(path)
  return vim.uv.fs_realpath(path) or path
end

local function contains(folder, path)
  return vim.fs.relpath(folder, path) ~= nil or vim.fs.relpath(real(folder), real(path)) ~= nil
end

--- @param workspaces string[]
function M.outside(workspaces)
  -- The home folder holds the user's own programs, even if it is a repository or the current directory.
  local projects = vim.tbl_filter(function(root)
    return not contains(root, vim.fs.normalize('~'))
  end, workspaces)
  local function is_own(path)
    return not vim.iter(projects):any(function(root)
      return contains(root, path)
    end)
  end

  local folders = vim.tbl_filter(is_own, program.folders())
  local function found(names)
    local paths, seen = {}, {}
    for _, name in ipairs(names) do
      for _, path in ipairs(vim.tbl_filter(is_own, program.all_named(name, folders))) do
        paths[#paths + 1] = not seen[real(path)] and path or nil
        seen[real(path)] = true
      end
    end
    return paths
  end

  local variables = vim.fn.environ()
  for _, name in ipairs(PROJECT_VARIABLES) do
    variables[name] = nil
  end
  variables.PATH = table.concat(folders, program.PATH_SEPARATOR)
  return { uv = found({ 'uv' })[1], pythons = found(PYTHONS), variables = variables }
end

return M
