--- Signs and labels on pinned lines.
local places = require('claimant.places')
local ui = require('claimant.ui')
require('claimant.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.pins')
-- Below diagnostics, whose signs start at 10.
local SIGN_PRIORITY = 8
-- Above their virtual text, so that a label comes after a diagnostic's message.
local LABEL_PRIORITY = 5000
local LABEL_WIDTH = 60
local shown = { signs = true, labels = true }

--- @param options claimant.Options
function M.configure(options)
  shown = { signs = options.signs ~= false, labels = options.labels ~= false }
end

--- @return string sign
--- @return string group
function M.sign(pin)
  if pin.state ~= 'active' then
    return '┆', 'ClaimantPinOff'
  elseif pin.anchor.status == 'changed' then
    return '~', 'ClaimantPinChanged'
  elseif not pin.uri then
    return '?', 'ClaimantPinChanged'
  end
  return '┃', 'ClaimantPin'
end

local function label(pin)
  return ('  %s · E%s'):format(ui.shortened(ui.one_line(pin.label or ''), LABEL_WIDTH), pin.evidence_id)
end

function M.clear(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
end

function M.draw(buf, pins)
  M.clear(buf)
  local is_here, line_count = places.names_buffer(buf), vim.api.nvim_buf_line_count(buf)
  for _, pin in ipairs(pins) do
    if is_here(pin.uri) and pin.range.start.line < line_count then
      local first, last = places.lines(pin.range)
      local text, highlight = M.sign(pin)
      vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, {
        end_row = math.min(last, line_count) - 1,
        end_right_gravity = true,
        priority = SIGN_PRIORITY,
        sign_text = shown.signs and text or nil,
        sign_hl_group = highlight,
      })
      vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, {
        priority = LABEL_PRIORITY,
        virt_text = shown.labels and { { label(pin), 'ClaimantPinLabel' } } or nil,
      })
    end
  end
end

return M
