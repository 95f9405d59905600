local requests = require('claimant.requests')
local ui = require('claimant.ui')

local M = {}

local function describe(flow)
  return ('%s (%s%s)'):format(flow.title, ui.counted(flow.items, 'pin'), flow.current and ', current' or '')
end

local function create(session, title)
  local fields = { { name = 'request', prompt = 'What should the reader of the bundle do? (optional)', multiline = true } }
  if title == '' then
    table.insert(fields, 1, { name = 'title', prompt = 'Title of the new flow' })
  end
  session:prompt('flow.create', { title = title }, fields)
end

function M.new_flow(call)
  requests.open_project(call.buf, function(session)
    create(session, call.text)
  end)
end

function M.flow(call)
  requests.open_project(call.buf, function(session)
    if call.text ~= '' then
      return session:run('flow.switch', { name = call.text })
    end
    session:run('flow.list', {}, function(listed)
      local choices = vim.tbl_map(function(flow)
        return { label = describe(flow), switch = { name = flow.slug } }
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

--- The flow named after the verb, else the user's choice.
local function with_flow(call, question, on_flow)
  requests.open_project(call.buf, function(session)
    session:run('flow.list', {}, function(listed)
      local named = vim.iter(listed.flows):find(function(flow)
        return flow.slug == call.text or flow.title == call.text
      end)
      if named then
        return on_flow(session, named)
      elseif call.text ~= '' then
        return ui.fail(('There is no flow "%s". <Tab> lists them.'):format(call.text))
      elseif #listed.flows == 0 then
        return ui.say('There is no flow. :Claimant new-flow starts one.')
      end
      ui.pick(question, listed.flows, describe, function(flow)
        on_flow(session, flow)
      end)
    end)
  end)
end

function M.rename_flow(call)
  with_flow(call, 'Rename which flow?', function(session, flow)
    session:prompt('flow.rename', { name = flow.slug }, { { name = 'title', prompt = 'New title', value = flow.title } })
  end)
end

function M.delete_flow(call)
  with_flow(call, 'Delete which flow?', function(session, flow)
    session:run('flow.delete', { name = flow.slug })
  end)
end

return M
