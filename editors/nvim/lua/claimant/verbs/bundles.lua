--- Prompts and bundles. Each verb tells the server which file is in front, and the server acts on it.
local live = require('claimant.live')
local lsp = require('claimant.lsp')
local requests = require('claimant.requests')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.verify')
local LEVEL_GROUPS = { ok = 'DiagnosticOk', warning = 'DiagnosticWarn', error = 'DiagnosticError' }
local NEXT_STEP = {
  unknown = 'Once you have checked their key, `:Claimant trust-signer` trusts this signer.',
  unsigned = '`:Claimant choose-key` picks a key to sign your own bundles with.',
}
local REPORT_SCOPES = {
  { value = 'workspace', label = 'The whole workspace' },
  { value = 'flow', label = 'The current flow' },
}
local HOW_TO_SIGN = ':Claimant choose-key picks a key to sign with.'

local function text_of(buf)
  local last_newline = (vim.bo[buf].eol or vim.bo[buf].fixeol) and '\n' or ''
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), '\n') .. last_newline
end

--- The buffer or the file that a call is about. A report or a verdict stands for its subject.
--- @return integer|string|nil
local function file_in_front(call)
  local file = scratch.about(call.buf).file or call.buf
  return (type(file) == 'string' or vim.api.nvim_buf_is_valid(file) and lsp.is_file(file)) and file or nil
end

--- With its text, since a file from elsewhere is not attached to the workspace's server.
local function naming(file)
  if type(file) == 'number' then
    return { uri = vim.uri_from_bufnr(file), uri_text = vim.api.nvim_buf_is_loaded(file) and text_of(file) or nil }
  end
  return { bundle = file }
end

--- Neovim would go on showing the former prompt and bundle.
local function reload_outputs()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local name = vim.fs.basename(vim.api.nvim_buf_get_name(buf))
    if (name == 'prompt.mdctx' or name == 'bundle.json') and lsp.is_file(buf) and not vim.bo[buf].modified then
      vim.cmd('silent! checktime ' .. buf)
    end
  end
end

--- Without options of its own, and without a bang, a call keeps those of what has been shown.
local function assemble(call, fixed, on_result)
  local arguments, preview = requests.arguments_from(call.words), scratch.about(call.buf).preview
  if not arguments then
    return
  end
  arguments.type = type(arguments.type) == 'string' and vim.split(arguments.type, ',') or arguments.type
  if #call.words == 0 and not call.bang then
    local file = file_in_front(call)
    local shown = type(file) == 'string' and { uri = vim.uri_from_fname(file) } or naming(file)
    arguments = preview and preview.options or vim.tbl_extend('error', shown, { keep_options = true })
  end
  requests.open(call.buf, function(session)
    session:run('flow.assemble', vim.tbl_extend('force', arguments, fixed), function(result)
      on_result(result, session)
    end)
  end)
end

--- How to sign comes with every unsigned assembly, and would cost a "Press ENTER" each time.
local is_told_how_to_sign = false

local function outcome(headline, result)
  local lines = { headline }
  for _, item in ipairs(result.left_out) do
    lines[#lines + 1] = ('Left out E%s: %s'):format(item.evidence_id, item.reason)
  end
  for _, note in ipairs(result.notes) do
    local is_on_signing = not result.signed and note:find('unsigned')
    lines[#lines + 1] = not is_on_signing and note or not is_told_how_to_sign and HOW_TO_SIGN or nil
    is_told_how_to_sign = is_told_how_to_sign or is_on_signing
  end
  return table.concat(lines, '\n')
end

function M.assemble(call)
  local about = scratch.about(call.buf)
  assemble(call, {}, function(result)
    if about.preview and vim.deep_equal(about.preview.options, result.options) then
      about.file = result.bundle_path
    end
    reload_outputs()
    ui.say(outcome(result.summary, result))
  end)
end

--- The options belong to a flow, so after a switch they are that flow's last ones.
local function update_preview(session, buf, about, done)
  local flow = watch.known(session.client).flow
  local options = flow == about.flow and about.preview.options or { keep_options = true }
  session:try('flow.assemble', vim.tbl_extend('force', options, { dry_run = true }), function(result, problem)
    if scratch.about(buf) == about then
      -- The bundle that was assembled from it no longer holds what it shows.
      about.file = result and result.prompt == about.preview.prompt and about.file or nil
      about.preview, about.flow = result or { options = options }, flow
      scratch.refill(buf, result and result.prompt or problem or '')
    end
    done()
  end)
end

local function show_preview(result, session, warnings)
  local about = { session = session, preview = result, flow = watch.known(session.client).flow }
  local buf = scratch.show('preview', result.prompt or '', 'markdown', about)
  live.follow('preview', {
    session = session,
    topics = { 'claims', 'evidence' },
    is_shown = function()
      return scratch.about(buf) == about
    end,
    update = function(current, done)
      update_preview(current, buf, about, done)
    end,
  })
  ui.say(table.concat(vim.list_extend({ outcome(result.summary, result) }, warnings or {}), '\n'))
end

function M.preview(call)
  assemble(call, { dry_run = true }, show_preview)
end

--- The session's current flow, whichever prompt or bundle is in front.
--- @param warnings? string[] Of the step before, whose own message the preview's would hide.
function M.preview_flow(session, warnings)
  session:run('flow.assemble', { dry_run = true, keep_options = true }, function(result)
    show_preview(result, session, warnings)
  end)
end

function M.copy(call)
  local function copy(result)
    local from = result.copied_from and ' from ' .. result.copied_from or ''
    local copied = ('Copied %s%s to %s.'):format(ui.counted(result.tokens, 'token'), from, ui.copy(result.prompt))
    ui.say(outcome(copied, result))
  end
  local preview = scratch.about(call.buf).preview
  if preview and preview.prompt and #call.words == 0 and not call.bang then
    return copy(preview)
  end
  assemble(call, { to = 'clipboard' }, copy)
end

--- The file named after the verb, else the one in front, else the workspace's bundle.
--- @param on_bundle fun(session: claimant.Session, arguments: table, about: claimant.About)
local function with_bundle(call, on_bundle)
  local file, about = file_in_front(call), scratch.about(call.buf)
  if call.text ~= '' then
    file = vim.fn.fnamemodify(vim.fs.normalize(table.concat(call.words, ' ')), ':p')
  elseif about.preview and not file then
    return ui.fail('This is a preview, which no bundle holds yet. Run :Claimant assemble first.')
  elseif not file and not about.session and text_of(call.buf):find('"evidence_signature"', 1, true) then
    return ui.fail('This buffer is not a file. Save it as one first.')
  end
  requests.open(call.buf, function(session)
    on_bundle(session, naming(file), { session = session, file = file })
  end)
end

--- @param show fun(page: string): integer? Puts the page in a buffer.
local function verify(session, arguments, show)
  session:run('verify', vim.tbl_extend('error', arguments, { fresh = true }), function(verdict)
    local heading, rest = verdict.page:match('^([^\n]*)(.*)$')
    local advice = verdict.level ~= 'error' and NEXT_STEP[verdict.signature] and '\n\n' .. NEXT_STEP[verdict.signature] or ''
    local buf = show(heading .. advice .. rest)
    if buf then
      scratch.about(buf).fingerprint = verdict.fingerprint
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
      vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { end_col = #heading, hl_group = LEVEL_GROUPS[verdict.level] })
    end
  end)
end

function M.verify(call)
  with_bundle(call, function(session, arguments, about)
    verify(session, arguments, function(page)
      return scratch.show_page('verify', page, about)
    end)
  end)
end

--- Brings a verification that is on screen up to date.
function M.verify_again()
  local buf = scratch.visible('verify')
  if buf then
    with_bundle({ buf = buf, text = '' }, function(session, arguments)
      verify(session, arguments, function(page)
        if vim.api.nvim_buf_is_loaded(buf) then
          scratch.refill(buf, page)
          require('claimant.markdown').hide_escapes(buf)
          return buf
        end
      end)
    end)
  end
end

function M.html_report(call)
  if call.text ~= '' and call.text ~= 'flow' and call.text ~= 'workspace' then
    return ui.fail(('html-report takes flow or workspace, not "%s".'):format(call.text))
  end
  requests.open(call.buf, function(session)
    local function write(scope)
      ui.say('Writing the report…')
      session:run('report', { scope = scope, format = 'html' }, function(report)
        reload_outputs()
        local lines = vim.list_extend({ report.summary }, report.warnings)
        lines[#lines + 1] = not report.signed and HOW_TO_SIGN or nil
        ui.open(report.output_path, table.concat(lines, '\n'))
      end)
    end
    if call.text ~= '' then
      return write(call.text)
    end
    ui.choose('Write a report on', REPORT_SCOPES, write)
  end)
end

function M.report(call)
  with_bundle(call, function(session, arguments, about)
    session:run('report', arguments, function(report)
      reload_outputs()
      scratch.show('report', report.text, 'markdown', about)
      ui.say(report.summary)
    end)
  end)
end

function M.submit(call)
  with_bundle(call, function(session, arguments, about)
    ui.say('Submitting the bundle…')
    local id = session:run('flow.submit', arguments)
    scratch.expect_reply('claimant.flow.submit', about, function()
      if id and session.client.requests[id] then
        session.client:cancel_request(id)
      end
    end)
  end)
end

M.with_bundle = with_bundle

return M
