--- Judging claims, one or several at a time, and the baseline.
local claims = require('claimant.verbs.claims')
local lsp = require('claimant.lsp')
local outcomes = require('claimant.outcomes')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local SEVERITIES = { 'critical', 'high', 'medium', 'low', 'info' }
local BASELINE_CHANGES = {
  [''] = { 'Hide every standing claim in %s, as known debt?', 'Record the baseline', {} },
  prune = { 'Drop from the baseline of %s the claims that are gone?', 'Prune the baseline', { prune = true } },
  clear = { 'Show every claim in the baseline of %s again?', 'Clear the baseline', { clear = true } },
}

local function is_own(claim)
  return vim.startswith(claim.claimants[1] or '', 'person:')
end

local function is_withdrawable(claim)
  return claim.verdict ~= nil or is_own(claim)
end

local OWN = { includes = is_own, is_likely = is_own, none = 'Nobody has added a claim of their own.' }
local WITHDRAWABLE = {
  includes = is_withdrawable,
  is_likely = is_withdrawable,
  none = 'No claim has a verdict to withdraw.',
  not_this = 'This claim has no verdict to withdraw.',
}

local function ids_of(some)
  return vim.tbl_map(function(claim)
    return claim.id
  end, some)
end

for _, verdict in ipairs({ 'accept', 'reject', 'defer' }) do
  M[verdict] = function(call)
    claims.with_several(call, claims.JUDGEABLE, function(session, chosen)
      session:run('feedback.' .. verdict, { id = ids_of(chosen), why = call.reason })
    end)
  end
end

function M.modify(call)
  claims.with_several(call, claims.JUDGEABLE, function(session, chosen)
    ui.pick((#chosen > 1 and 'Their' or 'Its') .. ' severity should be', SEVERITIES, tostring, function(severity)
      session:run('feedback.modify', { id = ids_of(chosen), severity = severity, why = call.reason })
    end)
  end)
end

function M.withdraw(call)
  claims.with_several(call, WITHDRAWABLE, function(session, chosen)
    local judged = vim.tbl_filter(function(claim)
      return claim.verdict ~= nil
    end, chosen)
    if #judged > 0 then
      session:run('feedback.withdraw', { id = ids_of(judged) })
    elseif #chosen == 1 then
      session:run('claims.remove', { id = chosen[1].id })
    else
      ui.say('None of these claims has a verdict. :Claimant remove-claim removes one of your own.')
    end
  end)
end

function M.remove_claim(call)
  claims.with_claim(call, OWN, function(session, claim)
    session:run('claims.remove', { id = claim.id })
  end)
end

function M.undo(call)
  local function undo(session)
    outcomes.undo(session, function()
      require('claimant.verbs.sinks').update_list(session)
      require('claimant.verbs.bundles').verify_again()
    end)
  end
  if lsp.is_in_repository(call.buf) then
    return requests.open_file(call.buf, undo)
  end
  claims.open(call, undo)
end

function M.baseline(call)
  local question, action, arguments = unpack(BASELINE_CHANGES[call.text] or {})
  if not question then
    return ui.fail(('baseline takes prune or clear, not "%s". Alone, it records the baseline.'):format(call.text))
  end
  requests.open_project(call.buf, function(session)
    ui.confirm(question:format(vim.fs.basename(session:workspace())), action, function()
      session:run('baseline', arguments)
    end)
  end)
end

return M
