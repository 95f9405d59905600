--- Which claims a command is about, and the verbs about one claim.
local lists = require('claimant.lists')
local lsp = require('claimant.lsp')
local places = require('claimant.places')
local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

M.STOPPED = 'The analysis has stopped: '

local function is_standing(claim)
  return not claim.suppressed
end

local function why_apart(claim)
  local by = claim.fate == 'refuted' and table.concat(claim.claimants, ', ') .. ' · ' or ''
  return by .. claim.why_apart
end

local function headline(claim)
  if claim.suppressed then
    return ('%s: %s'):format(claim.title, why_apart(claim))
  end
  local verdict = claim.verdict and (' [%s]'):format(claim.verdict.label) or ''
  return ('%s (%s, %s)%s: %s'):format(claim.title, claim.severity, claim.confidence_basis, verdict, claim.message)
end

--- The claims that a verb can be about. Unlikely ones are offered only at the cursor.
local JUDGEABLE = {
  includes = function(claim)
    return claim.fate ~= 'superseded'
  end,
  is_likely = function(claim)
    return is_standing(claim) or claim.fate == 'rejected' or claim.fate == 'baseline'
  end,
  none = 'No claim stands.',
}
local ALONG_ITS_PATH = vim.tbl_extend('error', JUDGEABLE, { by_path = true })

local function worst_first(workspace)
  local by_id = {}
  for _, claim in ipairs(workspace.claims) do
    by_id[claim.id] = claim
  end
  return vim.tbl_map(function(id)
    return by_id[id]
  end, workspace.order)
end

--- The workspace being worked in, unless the buffer is code from elsewhere with claims to show.
--- @param on_session fun(session: claimant.Session)
function M.open(call, on_session)
  if not (lsp.root_in_place_of(call.buf) and lsp.running(call.buf)) then
    return requests.open(call.buf, on_session)
  end
  requests.open_file(call.buf, function(session)
    if vim.bo[call.buf].filetype == 'python' then
      return on_session(session)
    end
    session:view('claims', function(workspace)
      if #workspace.claims > 0 then
        return on_session(session)
      end
      requests.open(call.buf, on_session)
    end)
  end)
end

local function with_claims(call, matches, on_claims)
  M.open(call, function(session)
    session:view('claims', function(workspace)
      on_claims(session, vim.tbl_filter(matches, worst_first(workspace)), workspace)
    end)
  end)
end

--- A claim is at its sink, at a companion diagnostic on its path, and at its entry in a list.
--- @return fun(claim: table): boolean
local function at_cursor(call)
  local is_here, ids = places.under_cursor(call), { lists.subject(call).id }
  for _, diagnostic in ipairs(vim.diagnostic.get(call.buf)) do
    local data = vim.tbl_get(diagnostic, 'user_data', 'lsp', 'data')
    if type(data) == 'table' and data.companion == true then
      local is_near = diagnostic.lnum < call.last and call.first <= diagnostic.end_lnum + 1
      ids[#ids + 1] = is_near and data.claim_id or nil
    end
  end
  return function(claim)
    return vim.list_contains(ids, claim.id) or is_here(claim)
  end
end

local function passing_cursor(call, claims)
  local is_here = places.under_cursor(call)
  return vim.tbl_filter(function(claim)
    return vim.iter(claim.paths):flatten():any(is_here)
  end, claims)
end

local visited = {}

--- Notes that the cursor has been put on this claim, of those that may share its line.
function M.visit(claim)
  visited = { id = claim.id, buf = vim.api.nvim_get_current_buf(), cursor = vim.api.nvim_win_get_cursor(0) }
end

--- @return string? id Of that claim, until the cursor moves.
function M.visited(call)
  local is_there = visited.buf == call.buf and call.columns and call.first == call.last
  return is_there and vim.deep_equal(visited.cursor, { call.first, call.columns[1] }) and visited.id or nil
end

--- Nothing is taken unasked unless it is the only claim at the cursor, or the one that was gone to.
local function with_chosen(call, kind, offers_all, on_claims)
  local is_here, is_on_row = at_cursor(call), lists.subject(call).id ~= nil
  with_claims(call, kind.includes, function(session, claims, workspace)
    local near, likely = vim.tbl_filter(is_here, claims), vim.tbl_filter(kind.is_likely, claims)
    local gone_to = vim.iter(near):find(function(claim)
      return claim.id == M.visited(call) and is_standing(claim)
    end)
    near = gone_to and { gone_to } or near
    if #near == 0 and kind.by_path then
      near = passing_cursor(call, likely)
    end
    if #workspace.stopped > 0 then
      return ui.warn(M.STOPPED .. table.concat(workspace.stopped, ' '))
    elseif #near + #likely == 0 then
      return ui.say(kind.none)
    elseif #near == 0 and is_on_row then
      return ui.say(kind.not_this or 'That cannot be done with this claim.')
    elseif #near == 1 and (is_on_row or kind.is_likely(near[1])) then
      return on_claims(session, near, workspace)
    end
    ui.pick_some('Which claim?', #near > 0 and near or likely, function(claim)
      return places.labelled(claim.location, headline(claim))
    end, offers_all and #near > 1, function(chosen)
      on_claims(session, chosen, workspace)
    end)
  end)
end

local function with_claim(call, kind, on_claim)
  with_chosen(call, kind, false, function(session, chosen)
    on_claim(session, chosen[1])
  end)
end

--- The claims are named one by one, so that none is judged that appears meanwhile.
local function with_their_causes(chosen, kind, workspace)
  local wanted = {}
  for _, claim in ipairs(chosen) do
    local group = vim.iter(workspace.groups):find(function(one)
      return vim.list_contains(one.claim_ids, claim.id)
    end)
    for _, id in ipairs(group and group.claim_ids or { claim.id }) do
      wanted[id] = true
    end
  end
  return vim.tbl_filter(function(claim)
    return wanted[claim.id] and kind.includes(claim)
  end, worst_first(workspace))
end

--- In a list, the selected rows, or those under the heading at the cursor. With a bang, all with their causes too.
--- @param on_claims fun(session: claimant.Session, claims: table[])
function M.with_several(call, kind, on_claims)
  local function finish(session, chosen, workspace)
    on_claims(session, call.bang and with_their_causes(chosen, kind, workspace) or chosen)
  end
  local subjects = lists.subjects(call)
  local section = #subjects == 1 and subjects[1].ids
  if #subjects < 2 and not section then
    return with_chosen(call, kind, true, finish)
  end
  local ids = section or vim.iter(subjects):map(function(subject) return subject.id end):totable()
  with_claims(call, function(claim)
    return vim.list_contains(ids, claim.id) and kind.includes(claim)
  end, function(session, chosen, workspace)
    if #chosen == 0 then
      return ui.say('That cannot be done with any claim on these rows.')
    elseif not section then
      return finish(session, chosen, workspace)
    end
    ui.confirm('The cursor is on a heading.', ('Take the %s under it'):format(ui.counted(#chosen, 'claim')), function()
      finish(session, chosen, workspace)
    end)
  end)
end

function M.path(call)
  with_claim(call, ALONG_ITS_PATH, function(session, claim)
    local entries, subject = {}, { id = claim.id }
    for number, path in ipairs(claim.paths) do
      local prefix = #claim.paths > 1 and ('path %d, '):format(number) or ''
      for index, step in ipairs(path) do
        local text = ('%s%d. %s'):format(prefix, index, step.note)
        entries[#entries + 1] = places.entry(session.client, step, text, subject)
      end
    end
    for _, step in ipairs(claim.grounds) do
      entries[#entries + 1] = places.entry(session.client, step, 'Grounds: ' .. step.note, subject)
    end
    if #entries == 0 then
      return ui.say('This claim has no path. ' .. headline(claim))
    end
    lists.show(headline(claim), entries, { session = session })
  end)
end

function M.explain(call)
  if call.text ~= '' and call.text ~= 'cwe' then
    return ui.fail(('explain takes cwe or nothing, not "%s".'):format(call.text))
  end
  with_claim(call, ALONG_ITS_PATH, function(_, claim)
    local target = call.text == '' and claim.page_uri or claim.cwe_uri
    if not target then
      return ui.say(('There is no such page for "%s".'):format(claim.title))
    end
    require('claimant.hover').follow(target)
  end)
end

function M.pin_claim(call)
  with_claim(call, ALONG_ITS_PATH, function(session, claim)
    session:run('evidence.add', { claim = claim.id, why = call.reason })
  end)
end

function M.add_claim(call)
  local selection = places.selection(call)
  if selection then
    requests.open_file(call.buf, function(session)
      session:run('claims.add', vim.tbl_extend('error', selection, { why = call.reason, announce = true }))
    end)
  end
end

function M.review(call)
  if places.selection(call) then
    requests.open_file(call.buf, function(session)
      ui.say('Reviewing…')
      session:run('review', { paths = { vim.api.nvim_buf_get_name(call.buf) }, announce = true })
    end)
  end
end

--- @param on_claims fun(session: claimant.Session, claims: table[])
function M.with_standing(call, on_claims)
  with_claims(call, is_standing, on_claims)
end

M.at_cursor, M.passing_cursor, M.with_claim = at_cursor, passing_cursor, with_claim
M.headline, M.why_apart, M.JUDGEABLE = headline, why_apart, JUDGEABLE

return M
