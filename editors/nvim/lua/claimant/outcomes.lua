--- Saying what a command did, and remembering how to undo it.
local ui = require('claimant.ui')

local M = {}

--- By workspace, the last change last.
--- @type table<string, { message: string, undo: table, is_latest: boolean }[]>
local undoable = {}

local function changes_in(session)
  undoable[session:workspace()] = undoable[session:workspace()] or {}
  return undoable[session:workspace()]
end

--- @param session claimant.Session
--- @param outcome { message?: string, summary?: string, warnings?: string[], undo?: table }
function M.announce(session, outcome)
  local message, changes = outcome.message or outcome.summary, changes_in(session)
  if #changes > 0 then
    changes[#changes].is_latest = false
  end
  changes[#changes + 1] = outcome.undo and { message = message or '', undo = outcome.undo, is_latest = true }
  if outcome.undo then
    ui.say_briefly(message or '', ' (:Claimant undo)')
  elseif message and message ~= '' then
    ui.say(message)
  end
  if #(outcome.warnings or {}) > 0 then
    ui.warn(table.concat(outcome.warnings, '\n'))
  end
end

--- If something else has been done since, it asks first, since the user may have meant that.
--- @param session claimant.Session
function M.undo(session, on_undone)
  local changes = changes_in(session)
  local change = changes[#changes]
  if not change then
    return ui.say(('There is nothing to undo in %s.'):format(vim.fs.basename(session:workspace())))
  end
  local function undo()
    if changes[#changes] == change then
      table.remove(changes)
      session:run(change.undo.operation, change.undo.arguments or {}, function(result)
        local first_sentence = change.message:match('^(.-%.) %u') or change.message
        ui.say_briefly('Undone: ' .. first_sentence, '')
        M.announce(session, { warnings = result.warnings })
        on_undone()
      end)
    end
  end
  if change.is_latest then
    return undo()
  end
  ui.confirm('The last change that can be undone: ' .. change.message, 'Undo it', undo)
end

return M
