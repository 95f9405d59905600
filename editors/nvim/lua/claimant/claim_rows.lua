--- A workspace's claims as the rows of a list.
local claims = require('claimant.verbs.claims')
local places = require('claimant.places')
local rows = require('claimant.rows')
local ui = require('claimant.ui')

local M = {}

local LEVELS = {
  { type = 'E', sign = 'E', group = 'DiagnosticError' },
  { type = 'W', sign = 'W', group = 'DiagnosticWarn' },
  { type = 'I', sign = 'I', group = 'DiagnosticInfo' },
  { type = 'N', sign = 'H', group = 'DiagnosticHint' },
}
local TITLE_SHARE, PLACE_SHARE = 0.27, 0.33

local function sign_of(level)
  local signs = vim.diagnostic.config().signs
  local own = type(signs) == 'table' and vim.tbl_get(signs, 'text', level)
  return own and vim.trim(own) ~= '' and own or LEVELS[level].sign
end

local function claim_row(session, claim, view)
  local level, stands = LEVELS[claim.level] or LEVELS[4], not claim.suppressed
  local entry = places.entry(session.client, claim, claims.headline(claim), { id = claim.id })
  entry.type = stands and level.type or nil
  local is_graded_above = stands and (view.group_by or 'severity') == 'severity'
  return rows.row(entry, {
    { stands and sign_of(claim.level) or '', level.group },
    { claim.title, claim.verdict and 'ClaimantDetail' or nil, share = TITLE_SHARE },
    { claim.place, 'ClaimantPlace', share = PLACE_SHARE, keep_end = true },
    { stands and claim.verdict and claim.verdict.label or '', 'ClaimantVerdict' },
    { is_graded_above and '' or claim.severity, 'ClaimantDetail' },
    { stands and claim.message or claims.why_apart(claim), 'ClaimantDetail' },
  })
end

local function by_id(items)
  local found = {}
  for _, item in ipairs(items) do
    found[item.id] = item
  end
  return found
end

local function section_rows(session, workspace, sections, view)
  local entries, known, groups = {}, by_id(workspace.claims), by_id(workspace.groups)
  for _, section in ipairs(sections) do
    local subject, cause = { ids = section.claim_ids, key = section.key or section.fate }, groups[section.group_id]
    local count = ui.counted(#section.claim_ids, 'claim')
    local detail = (section.description or '') ~= '' and section.description .. ' · ' .. count or count
    local text = ('%s (%s)'):format(section.title, detail)
    local entry = cause and places.entry(session.client, cause, text, subject) or rows.note(text, nil, subject)
    entries[#entries + 1] = rows.heading(entry, { { section.title, 'ClaimantHeading' }, { detail, 'ClaimantDetail' } })
    for _, id in ipairs(section.claim_ids) do
      entries[#entries + 1] = claim_row(session, known[id], view)
    end
  end
  return entries
end

--- What keeps the list from being whole.
local function trouble_rows(session, workspace)
  local entries = {}
  local function add(place, text, group)
    local entry = place and places.entry(session.client, place, text) or rows.note(text)
    entries[#entries + 1] = rows.heading(entry, { { text, group } })
  end
  for _, reason in ipairs(workspace.stopped) do
    add(workspace.settings_uri and places.top_of(workspace.settings_uri), claims.STOPPED .. reason, 'DiagnosticError')
  end
  for _, problem in ipairs(vim.list_extend({ workspace.filter_problem }, workspace.problems)) do
    if problem ~= '' then
      add(nil, problem, 'DiagnosticWarn')
    end
  end
  return entries
end

local function closing_rows(session, workspace, is_apart_listed)
  local entries = {}
  for _, gap in ipairs(workspace.gaps) do
    local entry = places.entry(session.client, gap, 'Not analysed: ' .. gap.reason)
    local cells = { { 'Not analysed', 'DiagnosticWarn' }, { gap.file_path, 'ClaimantPlace' }, { gap.reason, 'ClaimantDetail' } }
    entries[#entries + 1] = rows.heading(entry, cells)
  end
  if #workspace.apart > 0 and not is_apart_listed then
    local counts = vim.tbl_map(function(section)
      return ('%s %d'):format(section.title, #section.claim_ids)
    end, workspace.apart)
    entries[#entries + 1] = rows.note(table.concat(counts, ' · ') .. ' (:Claimant suppressed)', 'ClaimantDetail')
  end
  return entries
end

--- @class claimant.ClaimList
--- @field name string What is listed, in words.
--- @field view table As the server takes it.
--- @field standing? boolean
--- @field fates? string[] Those of the suppressed claims to list.

--- @param list claimant.ClaimList
--- @return string title
--- @return table[] entries
--- @return boolean is_empty Whether no claim is among them.
function M.contents(session, workspace, list)
  local sections = list.standing and vim.list_slice(workspace.sections) or {}
  for _, section in ipairs(workspace.apart) do
    sections[#sections + 1] = vim.list_contains(list.fates or {}, section.fate) and section or nil
  end
  local entries = trouble_rows(session, workspace)
  vim.list_extend(entries, section_rows(session, workspace, sections, list.view))
  vim.list_extend(entries, closing_rows(session, workspace, list.fates ~= nil))
  local title = { list.name }
  title[#title + 1] = list.standing and workspace.progress ~= '' and workspace.progress or nil
  title[#title + 1] = workspace.filter ~= '' and workspace.filter or nil
  return table.concat(title, ' · '), entries, #sections == 0
end

return M
