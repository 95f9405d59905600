local requests = require('claimant.requests')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')

local M = {}

local function create(session, title)
  local fields = { { name = 'request', prompt = 'What should the reader of the bundle do? (optional)' } }
  if title == '' then
    table.insert(fields, 1, { name = 'title', prompt = 'Title of the new flow' })
  end
  session:prompt('flow.create', { title = title }, fields)
end

function M.new_flow(call)
  requests.open(call.buf, function(session)
    create(session, call.text)
  end)
end

function M.flow(call)
  requests.open(call.buf, function(session)
    if call.text ~= '' then
      return session:run('flow.switch', { name = call.text })
    end
    session:run('flow.list', {}, function(listed)
      local choices = vim.tbl_map(function(flow)
        local label = ('%s (%s%s)'):format(flow.title, ui.counted(flow.items, 'pin'), flow.current and ', current' or '')
        return { label = label, switch = { name = flow.slug } }
      end, listed.flows)
      choices[#choices + 1] = { label = 'New flow…' }
      choices[#choices + 1] = listed.current and { label = 'No flow', switch = { none = true } }
      ui.pick('Switch to', choices, function(choice)
        return choice.label
      end, function(choice)
        if choice.switch then
          session:run('flow.switch', choice.switch)
        else
          create(session, '')
        end
      end)
    end)
  end)
end

local function assemble(call, fixed, on_result)
  local arguments = requests.arguments_from(call.words)
  if arguments then
    arguments.type = type(arguments.type) == 'string' and vim.split(arguments.type, ',') or arguments.type
    requests.open(call.buf, function(session)
      session:run('flow.assemble', vim.tbl_extend('force', arguments, fixed), on_result)
    end)
  end
end

--- How to sign comes with every unsigned assembly, and would cost a "Press ENTER" each time.
local noted = {}

local function outcome(headline, result)
  local lines = { headline }
  for _, item in ipairs(result.left_out) do
    lines[#lines + 1] = ('Left out E%s: %s'):format(item.evidence_id, item.reason)
  end
  for _, note in ipairs(result.notes) do
    lines[#lines + 1] = not noted[note] and note or nil
    noted[note] = note:find('unsigned')
  end
  return table.concat(lines, '\n')
end

function M.assemble(call)
  assemble(call, {}, function(result)
    ui.say(outcome(result.summary, result))
  end)
end

function M.preview(call)
  assemble(call, { dry_run = true }, function(result)
    scratch.show('preview', result.prompt or '', 'markdown')
    ui.say(outcome(result.summary, result))
  end)
end

function M.copy(call)
  assemble(call, { to = 'clipboard' }, function(result)
    local copied = ('Copied %s to %s.'):format(ui.counted(result.tokens, 'token'), ui.copy(result.prompt))
    ui.say(outcome(copied, result))
  end)
end

local function bundle_meant(call)
  if call.text ~= '' then
    return vim.fn.fnamemodify(vim.fs.normalize(table.concat(call.words, ' ')), ':p')
  end
  local open = vim.api.nvim_buf_get_name(call.buf)
  return vim.fs.basename(open) == 'bundle.json' and open or nil
end

function M.verify(call)
  requests.open(call.buf, function(session)
    session:run('verify', { bundle = bundle_meant(call), fresh = true }, function(verdict)
      local lines = { verdict.summary, '' }
      for _, check in ipairs(verdict.checks) do
        lines[#lines + 1] = ('%d. %-7s  %s: %s'):format(check.number, check.status, check.name, check.detail)
      end
      for _, item in ipairs(verdict.freshness or {}) do
        lines[#lines + 1] = ('   %-7s  E%s %s'):format(item.status, item.evidence_id, item.place)
      end
      scratch.show('verify', table.concat(lines, '\n'))
      ui.fit_window()
      vim.cmd([[syntax match DiagnosticOk /\%4c\(passed\|fresh\|moved\)/]])
      vim.cmd([[syntax match DiagnosticWarn /\%4c\(skipped\|changed\|missing\)/]])
      vim.cmd([[syntax match DiagnosticError /\%4cfailed/]])
    end)
  end)
end

function M.report(call)
  requests.open(call.buf, function(session)
    session:run('report', { bundle = bundle_meant(call) }, function(report)
      scratch.show('report', report.text, 'markdown')
    end)
  end)
end

function M.submit(call)
  requests.open(call.buf, function(session)
    ui.say('Submitting the bundle…')
    local id = session:run('flow.submit', { bundle = bundle_meant(call) })
    scratch.expect_reply('claimant.flow.submit', function()
      if id and session.client.requests[id] then
        session.client:cancel_request(id)
      end
    end)
  end)
end

return M
