local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local SEVERITIES = { 'critical', 'high', 'medium', 'low', 'info' }

local function is_standing(claim)
  return not claim.suppressed
end

local function is_refuted(claim)
  return claim.suppressed and vim.startswith(claim.suppression_reason, 'Refuted')
end

local function headline(claim)
  if claim.suppressed then
    return ('%s (%s): %s'):format(claim.type, table.concat(claim.claimants, ', '), claim.suppression_reason)
  end
  return ('%s (%s, %s): %s'):format(claim.type, claim.confidence_basis, claim.severity, claim.message)
end

local function with_claims(call, matches, on_claims)
  requests.open(call.buf, function(session)
    session:view('claims', function(workspace)
      on_claims(session, vim.tbl_filter(matches, workspace.claims), workspace)
    end)
  end)
end

--- The standing claim at the cursor, else one whose path passes there, else the user's choice.
local function with_claim(call, on_claim)
  with_claims(call, is_standing, function(session, claims)
    local is_here = places.under_cursor(call)
    local near = vim.tbl_filter(is_here, claims)
    if #near == 0 then
      near = vim.tbl_filter(function(claim)
        return vim.iter(claim.paths):flatten():any(is_here)
      end, claims)
    end
    if #claims == 0 then
      return ui.say('No claim stands.')
    elseif #near == 1 then
      return on_claim(session, near[1])
    end
    ui.pick('Which claim?', #near > 0 and near or claims, function(claim)
      return ('%s:%d %s'):format(claim.location.file_path, claim.location.start_line, headline(claim))
    end, function(claim)
      on_claim(session, claim)
    end)
  end)
end

local function list(call, title, matches)
  with_claims(call, matches, function(session, claims, workspace)
    if #claims == 0 then
      return ui.say(('No %s. %s'):format(title, workspace.summary or ''))
    end
    places.list(title, vim.tbl_map(function(claim)
      return places.entry(session.client, claim, headline(claim))
    end, claims))
  end)
end

function M.claims(call)
  list(call, call.bang and 'claims' or 'standing claims', function(claim)
    return call.bang or is_standing(claim)
  end)
end

function M.refuted(call)
  list(call, 'refuted claims', is_refuted)
end

function M.path(call)
  with_claim(call, function(session, claim)
    local entries = {}
    for number, path in ipairs(claim.paths) do
      local prefix = #claim.paths > 1 and ('path %d, '):format(number) or ''
      for index, step in ipairs(path) do
        entries[#entries + 1] = places.entry(session.client, step, ('%s%d. %s'):format(prefix, index, step.note))
      end
    end
    if #entries == 0 then
      return ui.say('This claim has no path. ' .. headline(claim))
    end
    places.list(headline(claim), entries)
  end)
end

local function reason(call)
  return call.text ~= '' and call.text or nil
end

function M.pin_claim(call)
  with_claim(call, function(session, claim)
    session:run('evidence.add', { claim = claim.id, why = reason(call) })
  end)
end

for _, verdict in ipairs({ 'accept', 'reject', 'defer' }) do
  M[verdict] = function(call)
    with_claim(call, function(session, claim)
      session:run('feedback.' .. verdict, { id = claim.id, why = reason(call), announce = true })
    end)
  end
end

function M.modify(call)
  with_claim(call, function(session, claim)
    ui.pick('Its severity should be', SEVERITIES, tostring, function(severity)
      session:run('feedback.modify', { id = claim.id, severity = severity, why = reason(call), announce = true })
    end)
  end)
end

function M.add_claim(call)
  local selection = places.selection(call)
  if selection then
    requests.open(call.buf, function(session)
      session:run('claims.add', vim.tbl_extend('error', selection, { why = reason(call), announce = true }))
    end)
  end
end

function M.withdraw(call)
  with_claim(call, function(session, claim)
    session:run('claims.remove', { id = claim.id })
  end)
end

function M.baseline(call)
  requests.open(call.buf, function(session)
    ui.pick('Hide every standing claim, as known debt?', { 'Record the baseline' }, tostring, function()
      session:run('baseline', {})
    end)
  end)
end

function M.review(call)
  if places.selection(call) then
    requests.open(call.buf, function(session)
      ui.say('Reviewing…')
      session:run('review', { paths = { vim.api.nvim_buf_get_name(call.buf) }, announce = true })
    end)
  end
end

return M
