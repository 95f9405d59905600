--- The list of claims, how it is grouped and filtered, and the way through those that are not yet judged.
local claim_rows = require('claimant.claim_rows')
local claims = require('claimant.verbs.claims')
local lists = require('claimant.lists')
local lsp = require('claimant.lsp')
local places = require('claimant.places')
local requests = require('claimant.requests')
local selection = require('claimant.selection')
local ui = require('claimant.ui')
local watch = require('claimant.watch')

local M = {}

local FATES = { 'rejected', 'baseline', 'refuted', 'superseded', 'ignored', 'outdated', 'ungrounded' }
local CHOSEN_BY = { group = 'group_by', basis = 'basis', exposure = 'exposure' }

--- By workspace, the `view` of the last list.
local views = {}

local function why_none(workspace, list)
  if #workspace.stopped > 0 then
    return claims.STOPPED .. table.concat(workspace.stopped, ' ')
  elseif workspace.filter ~= '' then
    return ('No %s pass the filter: %s.'):format(list.name, workspace.filter)
  end
  return ('No %s. %s'):format(list.name, workspace.summary ~= '' and workspace.summary or table.concat(workspace.unknowns, ' '))
end

--- @param list claimant.ClaimList
local function show(session, list)
  local asked = { view = requests.object(list.view) }
  if list.view.new or list.view.since then
    ui.say('Finding what is new…')
  end
  session:view('claims', function(workspace)
    views[session:workspace()] = list.standing and list.view or views[session:workspace()]
    local title, entries, is_empty = claim_rows.contents(session, workspace, list)
    if #entries > 0 then
      lists.show_rows(title, entries, { session = session })
      lists.keep_up(list.name, { 'claims' }, function(current, refill)
        current:peek('claims', asked, function(now)
          refill(now and function() return claim_rows.contents(current, now, list) end)
        end)
      end)
    end
    if is_empty then
      ui.say(why_none(workspace, list))
    end
  end, asked)
end

--- @return table? view Nil after a complaint.
local function view_from(words)
  local view, text = {}, {}
  for _, word in ipairs(words) do
    local key, value = word:match('^(%a+)=(.*)$')
    if key == 'group' then
      view.group_by = value
    elseif key == 'basis' or key == 'exposure' then
      view[key] = vim.split(value, ',', { trimempty = true })
    elseif key == 'since' then
      view.since, view.new = value, true
    elseif (key == 'new' or key == 'unjudged') and value ~= 'true' and value ~= 'false' then
      return ui.fail(('Write %s=true, or leave it out.'):format(key))
    elseif key == 'new' or key == 'unjudged' then
      view[key] = value == 'true' or nil
    else
      text[#text + 1] = word
    end
  end
  view.text = #text > 0 and table.concat(text, ' ') or nil
  return view
end

function M.claims(call)
  local view = view_from(call.words)
  if view then
    claims.open(call, function(session)
      view.group_by = view.group_by or (views[session:workspace()] or {}).group_by
      local name = call.bang and 'claims' or 'standing claims'
      show(session, { name = name, view = view, standing = true, fates = call.bang and FATES or nil })
    end)
  end
end

local function list_apart(call, fate, words)
  local view = view_from(words)
  if view then
    claims.open(call, function(session)
      show(session, { name = (fate or 'suppressed') .. ' claims', view = view, fates = fate and { fate } or FATES })
    end)
  end
end

function M.suppressed(call)
  local fate = vim.list_contains(FATES, call.words[1]) and call.words[1] or nil
  list_apart(call, fate, vim.list_slice(call.words, fate and 2 or 1))
end

function M.refuted(call)
  list_apart(call, 'refuted', call.words)
end

local function labels_of(choices, values)
  return table.concat(vim.iter(choices):map(function(choice)
    return vim.list_contains(values, choice.value) and choice.label or nil
  end):totable(), ', ')
end

--- Each has a label, what it is now, and a function that changes `view` and then calls `done`.
local function settings_of(view, choices, done)
  local function several(key, label)
    local values = view[key] or {}
    return { label, #values > 0 and labels_of(choices[key], values) or 'any', function()
      ui.pick(label, choices[key], function(choice)
        return (vim.list_contains(values, choice.value) and '[x] ' or '[ ] ') .. choice.label
      end, function(choice)
        local others = vim.tbl_filter(function(value) return value ~= choice.value end, values)
        view[key] = #others < #values and others or vim.list_extend(others, { choice.value })
        done(view)
      end)
    end }
  end
  local function switch(key, label)
    return { label, view[key] and 'yes' or 'no', function()
      view[key] = not view[key] or nil
      view.since = view.new and view.since or nil
      done(view)
    end }
  end
  return {
    { 'Group by', labels_of(choices.group_by, { view.group_by or 'severity' }), function()
      ui.choose('Group by', choices.group_by, function(value)
        view.group_by = value
        done(view)
      end)
    end },
    { 'Text', view.text or 'any', function()
      ui.ask('Only claims with the text', view.text, function(text)
        view.text = text ~= '' and text or nil
        done(view)
      end)
    end },
    several('basis', 'Basis'),
    several('exposure', 'Who can reach it'),
    switch('new', 'Only new on this branch'),
    switch('unjudged', 'Only without a verdict'),
    { 'Clear the filters', nil, function()
      done({ group_by = view.group_by })
    end },
  }
end

function M.filter(call)
  claims.open(call, function(session)
    session:view('claims', function(workspace)
      local settings = settings_of(vim.deepcopy(views[session:workspace()] or {}), workspace.choices, function(view)
        show(session, { name = 'standing claims', view = view, standing = true })
      end)
      ui.pick('Group and filter the claims', settings, function(setting)
        return setting[2] and ('%s: %s'):format(setting[1], setting[2]) or setting[1]
      end, function(setting)
        setting[3]()
      end)
    end)
  end)
end

--- Where to go on from. A claim that has just been rejected is no longer at the cursor, so it is remembered.
local function start_of(call, session)
  local listed, last = lists.subject(call), claims.visited(call)
  if listed.id then
    return { after = listed.id }
  elseif not lsp.is_file(call.buf) then
    return {}
  elseif last then
    return { after = last }
  end
  return { uri = vim.uri_from_bufnr(call.buf), position = selection.range(call, session.client.offset_encoding).start }
end

local function step(call, backwards)
  claims.open(call, function(session)
    local view = views[session:workspace()] or {}
    local params = vim.tbl_extend('error', start_of(call, session), { view = requests.object(view), backwards = backwards })
    session:ask('nextClaim', params, function(found)
      local claim = found.claim
      if not claim and #watch.stopped(session.client) > 0 then
        return ui.warn(claims.STOPPED .. table.concat(watch.stopped(session.client), ' '))
      elseif not claim then
        local is_filtered = vim.iter(pairs(view)):any(function(key) return key ~= 'group_by' end)
        return ui.say(is_filtered and 'No claim that passes the filter is left to judge.' or 'No claim is left to judge.')
      end
      places.show(session.client, claim)
      lists.select(session, claim.id)
      claims.visit(claim)
      ui.say_briefly(('%d to judge · %s'):format(found.left, claims.headline(claim)))
    end)
  end)
end

function M.next_claim(call)
  step(call, false)
end

function M.previous_claim(call)
  step(call, true)
end

function M.completions(client, lead)
  local key, earlier = lead:match('^(%a+)=(.-)[^,]*$')
  if key == 'since' then
    return vim.tbl_map(function(revision)
      return 'since=' .. revision
    end, require('claimant.verbs.gathering').revisions(client))
  elseif not CHOSEN_BY[key] then
    return { 'basis=', 'exposure=', 'group=', 'new=true', 'since=', 'unjudged=true' }
  end
  local workspace = requests.for_completion(client, 'claims')[1]
  return vim.tbl_map(function(choice)
    return ('%s=%s%s'):format(key, earlier, choice.value)
  end, vim.tbl_get(workspace or {}, 'choices', CHOSEN_BY[key]) or {})
end

M.FATES = FATES

return M
