--- Asking the server, and asking the user what the server needs to know.
local compose = require('claimant.compose')
local lsp = require('claimant.lsp')
local outcomes = require('claimant.outcomes')
local ui = require('claimant.ui')

local M = {}

local REQUEST_CANCELLED = -32800
local COMPLETION_TIMEOUT_MS = 1000
local TOO_OLD = 'The server is older than the plugin. Run :Claimant install.'

--- Neovim 0.12 decodes JSON's null as `vim.NIL`, which is true; 0.11 leaves it out.
local function without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      value[key] = without_nulls(item)
    end
  end
  if value ~= vim.NIL then
    return value
  end
end

local function object(fields)
  return next(fields) and fields or vim.empty_dict()
end

--- @param on_answer fun(err: lsp.ResponseError?, result: any)
--- @return integer? request_id
function M.send(client, method, params, on_answer)
  local _, id = client:request(method, object(params), function(err, result)
    on_answer(without_nulls(err), without_nulls(result))
  end)
  return id
end

function M.command(name, arguments)
  return { command = name, arguments = { object(arguments) } }
end

function M.failed(client, err, on_result)
  local prompt = type(err.data) == 'table' and without_nulls(err.data.prompt)
  if prompt then
    M.prompt(client, prompt, on_result)
  elseif err.code ~= REQUEST_CANCELLED then
    ui.fail(err.message)
  end
end

--- A reason of several lines is too much work to lose with the command that failed.
local function rescued(why)
  if type(why) ~= 'string' or not why:find('\n') then
    return nil
  end
  vim.fn.setreg('"', why)
  return ' Your reason is in the unnamed register.'
end

local function execute(client, name, arguments, on_result)
  return M.send(client, 'workspace/executeCommand', M.command(name, arguments), function(err, result)
    if err then
      local is_question = type(err.data) == 'table' and err.data.prompt
      err.message = err.message .. (not is_question and rescued(arguments.why) or '')
      M.failed(client, err, on_result)
    elseif result and on_result then
      on_result(result)
    elseif result and not arguments.announce then
      M.session(client, arguments.root):announce(result)
    end
  end)
end

local function lines_of(buf)
  return vim.api.nvim_buf_get_lines(buf, 0, -1, false)
end

--- The client's side of `claimant.prompt`: asks for each field, then runs the command.
function M.prompt(client, prompt, on_result)
  prompt = without_nulls(vim.deepcopy(prompt))
  local arguments = prompt.arguments or {}
  local buf = arguments.range and vim.uri_to_bufnr(arguments.uri)
  local text = buf and lines_of(buf)
  local function ask(index)
    local field = prompt.fields[index]
    -- A floating prompt leaves the file free to change, and the range would then name other code.
    if not field and buf and not (vim.api.nvim_buf_is_valid(buf) and vim.deep_equal(text, lines_of(buf))) then
      local reason = rescued(arguments.why) or arguments.why and ' You wrote: ' .. arguments.why or ''
      return ui.fail('The file changed meanwhile, so select the lines again.' .. reason)
    elseif not field then
      return execute(client, prompt.command, arguments, on_result)
    end
    local function answered(value)
      arguments[field.name] = value
      ask(index + 1)
    end
    if field.choices and #field.choices > 0 then
      ui.choose(field.prompt, field.choices, answered)
    elseif field.in_buffer then
      compose.open(field.prompt, field.value, answered)
    elseif field.multiline then
      compose.ask(field.prompt, field.value, answered)
    else
      ui.ask(field.prompt, field.value, answered)
    end
  end
  ask(1)
end

--- A buffer's line to the server.
--- @class claimant.Session
--- @field client vim.lsp.Client
--- @field root? string Set for a lone file, which is in no workspace folder.
local Session = {}
Session.__index = Session

--- Runs an operation. Without `on_result`, its outcome is announced.
--- @return integer? request_id
function Session:run(operation, arguments, on_result)
  if type(arguments.why) == 'string' and compose.continued(arguments.why) then
    return self:prompt(operation, arguments, {}, on_result)
  end
  return execute(self.client, 'claimant.' .. operation, self:rooted(arguments), on_result)
end

--- Runs an operation that the user did not ask for, so its failure is not shown.
--- @param on_result fun(result: table?, problem: string?)
function Session:try(operation, arguments, on_result)
  local command = M.command('claimant.' .. operation, self:rooted(arguments))
  M.send(self.client, 'workspace/executeCommand', command, function(err, result)
    on_result(result, err and err.message)
  end)
end

function Session:announce(outcome)
  outcomes.announce(self, outcome)
end

--- @return string root The same for every session with one workspace.
function Session:workspace()
  return self.client.root_dir or self.root or ''
end

--- Asks for `fields` first, and for the rest of a reason that ends with a backslash.
function Session:prompt(operation, arguments, fields, on_result)
  local start = type(arguments.why) == 'string' and compose.continued(arguments.why)
  if start then
    fields = vim.list_extend({ { name = 'why', prompt = 'Your reason', value = start, in_buffer = true } }, fields)
  end
  local prompt = { command = 'claimant.' .. operation, arguments = self:rooted(arguments), fields = fields }
  M.prompt(self.client, prompt, on_result)
end

function Session:rooted(arguments)
  return vim.tbl_extend('keep', arguments, { root = self.root })
end

--- Sends the request `claimant/<name>`, which is answered once analysis has caught up.
function Session:ask(name, params, on_result)
  M.send(self.client, 'claimant/' .. name, self:rooted(vim.tbl_extend('force', params, { wait = true })), function(err, result)
    if err and err.code == vim.lsp.protocol.ErrorCodes.MethodNotFound then
      return ui.fail(TOO_OLD)
    elseif err then
      return M.failed(self.client, err)
    end
    on_result(result)
  end)
end

--- The workspace's `claims`, `sinks`, `routes` or `evidence`.
--- @param selection? table More parameters of the request.
function Session:view(name, on_workspace, selection)
  self:ask(name, selection or {}, function(result)
    local workspace = result.workspaces[1]
    if not workspace then
      return ui.say('No workspace is open. Open one of its files first.')
    elseif (name == 'claims' or name == 'evidence') and not workspace.choices then
      return ui.fail(TOO_OLD)
    end
    on_workspace(workspace)
  end)
end

--- The same for an update that the user did not ask for: at once, and nil on failure.
function Session:peek(name, selection, on_workspace)
  M.send(self.client, 'claimant/' .. name, self:rooted(selection), function(_, result)
    local workspace = result and result.workspaces[1]
    on_workspace(workspace and not workspace.indexing and workspace or nil)
  end)
end

--- Completion blocks the editor, so this gives up soon.
--- @return table[] workspaces
function M.for_completion(client, name)
  local answer = client:request_sync('claimant/' .. name, vim.empty_dict(), COMPLETION_TIMEOUT_MS)
  return answer and not answer.err and without_nulls(answer.result.workspaces) or {}
end

--- @return claimant.Session
function M.session(client, root)
  return setmetatable({ client = client, root = root }, Session)
end

--- The session that something shown came from; after a restart, a new one for the same workspace.
--- @param on_session fun(session: claimant.Session)
function M.resume(session, buf, on_session)
  if not session.client:is_stopped() then
    return on_session(session)
  end
  lsp.with_client(buf, function(client)
    on_session(M.session(client, session.root))
  end, session.client.root_dir)
end

--- @return claimant.Session? session That of a list or a scratch buffer.
function M.shown_in(buf)
  return require('claimant.scratch').about(buf).session or require('claimant.lists').about(buf).session
end

local function open(buf, on_session, elsewhere)
  local shown = M.shown_in(buf)
  if shown then
    return M.resume(shown, buf, on_session)
  end
  lsp.with_client(buf, function(client)
    local lone = not client.root_dir and lsp.is_file(buf)
    local root = lone and vim.fs.dirname(vim.api.nvim_buf_get_name(buf)) or nil
    on_session(M.session(client, root))
  end, elsewhere)
end

--- For a verb about the buffer's own code.
--- @param on_session fun(session: claimant.Session)
function M.open_file(buf, on_session)
  open(buf, on_session)
end

--- For a verb about the workspace, which a file from elsewhere does not change.
--- @param on_session fun(session: claimant.Session)
function M.open(buf, on_session)
  open(buf, on_session, lsp.root_in_place_of(buf))
end

--- For a verb that may be the first to write in a workspace, which a second repository can become.
--- @param on_session fun(session: claimant.Session)
function M.open_project(buf, on_session)
  open(buf, on_session, not lsp.is_in_repository(buf) and lsp.root_in_place_of(buf) or nil)
end

--- Request fields from `key=value` words. A value that is not JSON is text.
--- @return table? arguments Nil after a complaint.
function M.arguments_from(words)
  local arguments = {}
  for _, word in ipairs(words) do
    local key, text = word:match('^([%w_]+)=(.*)$')
    if not key then
      return ui.fail(('Write "%s" as key=value, such as budget=4000.'):format(word))
    end
    local is_json, value = pcall(vim.json.decode, text)
    if not is_json then
      local is_list = key == 'tags' or key == 'exclude_tags'
      value = is_list and vim.split(text, ',', { trimempty = true }) or text
    end
    arguments[key] = value
  end
  return arguments
end

M.object, M.without_nulls = object, without_nulls

return M
