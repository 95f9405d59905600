--- The server's configuration and lifetime. There is one client for each workspace.
local program = require('claimant.program')
local ui = require('claimant.ui')

local M = {}

local NAME = 'claimant'
local MAX_RESTARTS, RESTART_WINDOW_SECONDS = 3, 180
local SHUTDOWN_MS = 3000

local crashes = {}
local has_started, is_asked_to_stop = {}, {}
local last_used
local default_program
local trouble

local function is_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == '' and name ~= '' and not name:match('^%a[%w+.-]+://')
end

local function root_above(path)
  for folder in vim.fs.parents(path) do
    for _, marker in ipairs({ 'claimant.toml', 'ctx/evidence', '.git' }) do
      if vim.uv.fs_stat(vim.fs.joinpath(folder, marker)) then
        return folder
      end
    end
  end
end

--- Any file of a workspace can be pinned. Elsewhere only Python is worth starting a server for unasked.
local function root_dir(buf, on_dir)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buf))
  if is_file(buf) and not path:find('/.git/', 1, true) then
    local root = root_above(path)
    if root or vim.bo[buf].filetype == 'python' then
      on_dir(root)
    end
  end
end

--- @return string? problem Why the server cannot start.
function M.missing()
  local cmd = vim.lsp.config[NAME].cmd
  if type(cmd) ~= 'table' or vim.fn.executable(cmd[1]) == 1 then
    return nil
  end
  if cmd[1] ~= default_program then
    return ('The server %s is not an executable file. Correct `cmd`, or remove it and run :Claimant install.'):format(cmd[1])
  end
  -- It may have been installed since Neovim started.
  local found = program.find()
  if not found then
    return 'The server is not installed. Run :Claimant install.'
  end
  default_program = found
  vim.lsp.config(NAME, { cmd = { found, 'lsp' } })
end

local warned = false

--- @return string? words Why there is no server, from memory.
function M.trouble()
  return trouble
end

function M.warn_if_missing()
  local enabled = not vim.lsp.is_enabled or vim.lsp.is_enabled(NAME)
  local problem = enabled and not warned and M.missing()
  if problem then
    warned, trouble = true, 'not installed'
    vim.schedule(function()
      ui.warn(problem)
    end)
  end
end

local function start(root, buf)
  local config = vim.deepcopy(vim.lsp.config[NAME])
  config.root_dir = root
  return vim.lsp.start(config, { bufnr = buf, attach = buf ~= nil })
end

--- Calls `on_root` if the configuration, which the user may have changed, wants this buffer.
local function if_wanted(buf, on_root)
  local config = vim.lsp.config[NAME]
  if config.filetypes and not vim.list_contains(config.filetypes, vim.bo[buf].filetype) then
    return
  elseif type(config.root_dir) == 'function' then
    config.root_dir(buf, on_root)
  else
    on_root(config.root_dir)
  end
end

function M.attach_open_buffers()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buf) and is_file(buf) then
      if vim.bo[buf].filetype == 'python' then
        M.warn_if_missing()
      end
      if not M.missing() then
        if_wanted(buf, function(root)
          start(root, buf)
        end)
      end
    end
  end
end

local function live(filter)
  filter = vim.tbl_extend('force', filter, { name = NAME, _uninitialized = true })
  return vim.iter(vim.lsp.get_clients(filter)):find(function(client)
    return not client:is_stopped()
  end)
end

--- The buffer's client; in a list or a scratch buffer, the one that was used last.
--- @return vim.lsp.Client?
function M.running(buf)
  buf = buf or vim.api.nvim_get_current_buf()
  local own = live({ bufnr = buf })
  if own or is_file(buf) then
    last_used = own and own.id or last_used
    return own
  end
  return last_used and live({ id = last_used }) or live({})
end

local function when_initialized(client, on_ready)
  if client:is_stopped() then
    return -- `exited` says so.
  elseif client.initialized then
    on_ready(client)
  else
    vim.defer_fn(function()
      when_initialized(client, on_ready)
    end, 50)
  end
end

local function current_root()
  return root_above(vim.fs.joinpath(vim.fn.getcwd(), '.'))
end

local function collects(root, client)
  local known = client and require('claimant.watch').known(client)
  return known and #known.evidence + #known.flows > 0 or root and vim.uv.fs_stat(root .. '/ctx/evidence') ~= nil
end

function M.is_in_repository(buf)
  local own = is_file(buf) and root_above(vim.api.nvim_buf_get_name(buf))
  return own and vim.uv.fs_stat(own .. '/.git') ~= nil
end

--- For a file from elsewhere, such as the user's own settings or a library: the workspace being worked in.
--- @return string? root Nil where the buffer's own workspace is meant.
function M.root_in_place_of(buf)
  if not is_file(buf) then
    return nil
  end
  local own, client = root_above(vim.api.nvim_buf_get_name(buf)), live({ bufnr = buf })
  if own and collects(own, client) then
    return nil
  end
  local root = current_root()
  if not root then
    local collecting = vim.tbl_filter(function(other)
      return other.root_dir and collects(other.root_dir, other)
    end, vim.lsp.get_clients({ name = NAME }))
    -- With no folder to go by, a second repository is as likely meant as the first.
    return not M.is_in_repository(buf) and #collecting == 1 and collecting[1].root_dir or nil
  end
  local is_inside = own and vim.fs.relpath(vim.uv.fs_realpath(root), vim.uv.fs_realpath(own))
  return not is_inside and root or nil
end

--- Starts the server if need be, or says why it cannot.
--- @param on_ready fun(client: vim.lsp.Client)
--- @param elsewhere? string The root of a workspace to use in place of the buffer's.
function M.with_client(buf, on_ready, elsewhere)
  local client = not elsewhere and M.running(buf) or nil
  if not client then
    local problem = M.missing()
    if problem then
      return ui.fail(problem)
    end
    local id
    if is_file(buf) and not elsewhere then
      id = start(root_above(vim.api.nvim_buf_get_name(buf)), buf)
    else
      id = start(elsewhere or current_root() or vim.fn.getcwd())
    end
    client = id and vim.lsp.get_client_by_id(id)
  end
  if client then
    last_used = client.id
    when_initialized(client, on_ready)
  end
end

--- Neovim detaches a dead client's buffers over its next two turns.
local function once_gone(id, on_gone)
  if not vim.lsp.get_client_by_id(id) then
    return on_gone()
  end
  vim.defer_fn(function()
    once_gone(id, on_gone)
  end, 50)
end

local function restart(clients, buf, message)
  crashes = {}
  local client = table.remove(clients)
  if client then
    is_asked_to_stop[client.id] = true
    client:stop()
    -- A server that hangs never answers a polite request, and it holds nothing unwritten.
    vim.defer_fn(function()
      if vim.lsp.get_client_by_id(client.id) then
        client.rpc.terminate()
      end
    end, SHUTDOWN_MS)
    return once_gone(client.id, function()
      restart(clients, buf, message)
    end)
  end
  M.attach_open_buffers()
  M.with_client(vim.api.nvim_buf_is_valid(buf) and buf or vim.api.nvim_get_current_buf(), function()
    ui.say(message)
  end)
end

function M.restart(buf)
  restart({ M.running(buf) }, buf, 'The server is running.')
end

--- Moves every workspace to the server that has just been installed.
function M.use_installed()
  local cmd = vim.lsp.config[NAME].cmd
  if type(cmd) ~= 'table' or cmd[1] ~= default_program then
    return ui.warn('The server is installed, but your `cmd` names another. Remove it to use this one.')
  end
  default_program = program.find()
  vim.lsp.config(NAME, { cmd = { default_program, 'lsp' } })
  local clients = vim.lsp.get_clients({ name = NAME, _uninitialized = true })
  restart(clients, vim.api.nvim_get_current_buf(), 'The server is installed and running.')
end

--- The current directory, and the workspace of each open file.
function M.workspaces()
  local roots = { current_root() or vim.fn.getcwd() }
  for _, buf in ipairs(vim.tbl_filter(is_file, vim.api.nvim_list_bufs())) do
    roots[#roots + 1] = root_above(vim.api.nvim_buf_get_name(buf))
  end
  return roots
end

local function exited(code, signal, id)
  require('claimant.watch').forget(id)
  local asked_to = is_asked_to_stop[id] or code == 0 and signal == 0 or signal == 15
  if asked_to or vim.v.exiting ~= vim.NIL then
    return
  end
  trouble = 'server stopped'
  if not has_started[id] then
    return ui.fail('The server stopped while starting. See :Claimant log and :checkhealth claimant.')
  end
  crashes = vim.tbl_filter(function(time)
    return os.time() - time < RESTART_WINDOW_SECONDS
  end, crashes)
  crashes[#crashes + 1] = os.time()
  once_gone(id, #crashes <= MAX_RESTARTS and M.attach_open_buffers or function()
    ui.fail('The server keeps stopping. See :Claimant log and :checkhealth claimant, then :Claimant restart.')
  end)
end

local function handlers()
  local function on(handle)
    return function(err, params, context)
      local client = vim.lsp.get_client_by_id(context.client_id)
      if client then
        handle(client, params, err)
      end
    end
  end
  local watch = require('claimant.watch')
  return {
    ['claimant/evidenceChanged'] = on(watch.evidence_changed),
    ['claimant/claimsChanged'] = on(watch.claims_changed),
    ['claimant/outcome'] = on(function(client, params)
      local requests = require('claimant.requests')
      requests.session(client, params.root):announce(requests.without_nulls(params))
    end),
    ['claimant/stream'] = on(function(_, params)
      require('claimant.scratch').stream(params.command, params.text)
    end),
    ['claimant/clipboard'] = on(function(_, params)
      ui.copy(params.text)
    end),
    ['claimant/trace'] = on(function(client, params)
      local requests = require('claimant.requests')
      require('claimant.verbs.traces').show(requests.session(client, params.root), requests.without_nulls(params))
    end),
    ['claimant/preview'] = on(function(client, params)
      require('claimant.verbs.bundles').preview_flow(require('claimant.requests').session(client, params.root))
    end),
    ['workspace/codeLens/refresh'] = require('claimant.lenses').on_refresh,
    ['window/showMessage'] = on(function(_, params)
      local show = ({ ui.fail, ui.warn })[params.type] or ui.say
      show(params.message)
    end),
    -- Neovim puts a colon after the question.
    ['window/showMessageRequest'] = function(err, params, context)
      params.message = params.message:gsub('[.?]$', '')
      return vim.lsp.handlers['window/showMessageRequest'](err, params, context)
    end,
    -- Code actions and lenses run their commands through Neovim.
    ['workspace/executeCommand'] = on(function(client, _, err)
      if err then
        require('claimant.requests').failed(client, err)
      end
    end),
  }
end

--- @return vim.lsp.Config
function M.config()
  default_program = default_program or program.find() or program.expected()
  return {
    cmd = { default_program, 'lsp' },
    root_dir = root_dir,
    -- Pushed diagnostics reach open and closed files alike, in every version of Neovim.
    init_options = { prompts = true, notifications = true, outcomes = true, showRoutes = true, diagnostics = 'push' },
    -- A pin's lens would repeat its label.
    settings = { claimant = { routeLenses = true, pinLenses = false } },
    -- Neovim 0.11 cannot refresh lenses by itself.
    capabilities = { workspace = { codeLens = { refreshSupport = true } } },
    commands = {
      ['claimant.prompt'] = function(command, context)
        local client = assert(vim.lsp.get_client_by_id(context.client_id))
        require('claimant.requests').prompt(client, command.arguments[1])
      end,
      ['claimant.showRoutes'] = function(command, context)
        local client = assert(vim.lsp.get_client_by_id(context.client_id))
        require('claimant.verbs.routes').show(client, command.arguments[1])
        require('claimant.lenses').was_run(client, context.bufnr)
      end,
      -- The code actions, which would otherwise go to the server of a file from elsewhere.
      ['claimant.flow.assemble'] = function(command, context)
        local bundles, call = require('claimant.verbs.bundles'), { buf = context.bufnr, text = '', words = {} }
        local verb = command.arguments[1].clipboard and bundles.copy or bundles.assemble
        verb(call)
      end,
    },
    handlers = handlers(),
    on_init = function(client)
      has_started[client.id], trouble = true, nil
    end,
    on_exit = vim.schedule_wrap(exited),
  }
end

M.is_file = is_file

return M
