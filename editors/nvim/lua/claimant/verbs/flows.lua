local requests = require('claimant.requests')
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

return M
