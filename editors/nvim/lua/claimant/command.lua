--- `:Claimant`: from a command line to a verb, and its completion.
local selection = require('claimant.selection')
local ui = require('claimant.ui')
local verbs = require('claimant.verbs')

local M = {}

--- What a verb is called with.
--- @class claimant.Call
--- @field text string All that follows the verb, as typed.
--- @field reason? string The same, unless it is empty.
--- @field words string[] The same, split.
--- @field bang boolean
--- @field buf integer
--- @field first integer The first line of the range, or the cursor's, from 1.
--- @field last integer
--- @field columns? integer[] The byte offsets that a selection starts at and ends before. For the cursor, equal.

local WORDS = {
  budget = { 'budget=' },
  baseline = { 'clear', 'prune' },
  page = { 'cwe' },
  scope = { 'flow', 'workspace' },
  log = { 'install' },
  filter = { 'budget=', 'exclude_tags=', 'max_evidence=', 'min_relevance=', 'smart=true', 'tags=', 'type=' },
}

local function named(name)
  return vim.iter(verbs):find(function(verb)
    return verb.name == name
  end)
end

local function perform(verb, call)
  require('claimant.verbs.' .. verb.area)[(verb.name:gsub('-', '_'))](call)
end

function M.run(command)
  local name, text = command.args:match('^(%S*)%s*(.-)%s*$')
  local call = {
    text = text,
    reason = text ~= '' and text or nil,
    words = vim.list_slice(command.fargs, 2),
    bang = command.bang,
    buf = vim.api.nvim_get_current_buf(),
  }
  call.first, call.last, call.columns = selection.of(command)
  if name == '' then
    local offered = vim.tbl_filter(function(verb)
      return verb.ranged or command.range == 0
    end, verbs)
    return ui.pick('Claimant', offered, function(verb)
      return ('%-15s %s'):format(verb.name, verb.summary)
    end, function(verb)
      perform(verb, call)
    end)
  end
  local verb = named(name)
  if not verb then
    local near = M.complete(name, '')
    local advice = #near > 0 and ('Try %s.'):format(table.concat(near, ' or ')) or ':Claimant alone lists them.'
    return ui.fail(('There is no verb "%s". %s'):format(name, advice))
  end
  perform(verb, call)
end

local function field_of_each(rows, field)
  return vim.tbl_map(function(row)
    return row[field]
  end, rows)
end

local function candidates(takes, lead)
  if WORDS[takes] then
    return WORDS[takes]
  elseif takes == 'fate' then
    return require('claimant.verbs.triage').FATES
  elseif takes == 'status' then
    return require('claimant.verbs.sinks').STATUSES
  elseif takes == 'file' then
    return vim.fn.getcompletion(lead, 'file')
  end
  local shown = require('claimant.requests').shown_in(vim.api.nvim_get_current_buf())
  local client = shown and not shown.client:is_stopped() and shown.client or require('claimant.lsp').running()
  if not client then
    return {}
  elseif takes == 'view' then
    return require('claimant.verbs.triage').completions(client, lead)
  elseif takes == 'route' then
    return require('claimant.verbs.routes').completions(client, lead)
  elseif takes == 'route_path' then
    return require('claimant.verbs.routes').paths(client)
  elseif takes == 'revision' then
    return require('claimant.verbs.gathering').revisions(client)
  elseif takes == 'operation' then
    local commands = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands') or {}
    return vim.tbl_map(function(command)
      return (command:gsub('^claimant%.', ''))
    end, commands)
  end
  local known = require('claimant.watch').known(client)
  local ids, slugs = field_of_each(known.evidence, 'evidence_id'), field_of_each(known.flows, 'slug')
  if takes ~= 'destination' then
    return takes == 'pin' and ids or slugs
  end
  local key = lead:match('^%a+=')
  return key and vim.tbl_map(function(value)
    return key .. value
  end, key == 'flow=' and slugs or ids) or vim.list_extend(ids, { 'after=', 'before=', 'flow=' })
end

--- @param line string The command line, up to the cursor.
function M.complete(lead, line)
  local name = line:match('Cl%a*!?%s+(%S+)%s')
  local offered = name and {} or field_of_each(verbs, 'name')
  local verb = named(name)
  if verb and verb.takes then
    offered = candidates(verb.takes, lead)
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, offered)
end

return M
