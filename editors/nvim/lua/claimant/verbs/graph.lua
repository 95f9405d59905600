--- The relations between pins, drawn downwards from source to sink.
local live = require('claimant.live')
local places = require('claimant.places')
local requests = require('claimant.requests')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')
local watch = require('claimant.watch')
require('claimant.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.graph')
local LABEL_WIDTH = 70

--- A chain stays in one column, and only a fork is indented.
--- @return { chunks: string[][], pin?: string }[] lines
local function drawn(graph)
  local nodes, leaving, is_reached, is_drawn, lines = {}, {}, {}, {}, {}
  for _, node in ipairs(graph.nodes) do
    nodes[node.uid], leaving[node.uid] = node, {}
  end
  for _, edge in ipairs(graph.edges) do
    if nodes[edge.from] and nodes[edge.to] then
      table.insert(leaving[edge.from], edge)
      is_reached[edge.to] = true
    end
  end
  local function draw(node, lead, indent)
    local is_active, is_repeat = watch.is_active(node), is_drawn[node.uid]
    local detail = is_repeat and 'see above' or 'E' .. node.evidence_id .. (is_active and '' or ' ' .. node.state)
    lines[#lines + 1] = { pin = node.uid, chunks = {
      { lead, 'ClaimantDetail' },
      { is_active and '● ' or '○ ', 'ClaimantPin' },
      { ui.shortened(ui.one_line(node.label), LABEL_WIDTH) .. '  ' },
      { ui.one_line(node.place), 'ClaimantPlace' },
      { '  ' .. detail, 'ClaimantDetail' },
    } }
    is_drawn[node.uid] = true
    local edges = is_repeat and {} or leaving[node.uid]
    for index, edge in ipairs(edges) do
      local is_last = index == #edges
      lines[#lines + 1] = { chunks = { { indent .. (is_last and '↓ ' or '├─↓ ') .. edge.label, 'ClaimantDetail' } } }
      local inner = is_last and indent or indent .. '│ '
      draw(nodes[edge.to], inner, inner)
    end
  end
  -- The second pass is for cycles, which have no first pin.
  for _, wants_sources in ipairs({ true, false }) do
    for _, node in ipairs(graph.nodes) do
      if not is_drawn[node.uid] and not (wants_sources and is_reached[node.uid]) then
        lines[#lines + 1] = #lines > 0 and { chunks = {} } or nil
        draw(node, '', '')
      end
    end
  end
  return lines
end

local function fill(buf, graph)
  local texts, spans, uids = {}, {}, {}
  for row, line in ipairs(drawn(graph)) do
    texts[row], uids[row] = '', line.pin
    for _, chunk in ipairs(line.chunks) do
      spans[#spans + 1] = chunk[2] and { row - 1, #texts[row], #texts[row] + #chunk[1], chunk[2] }
      texts[row] = texts[row] .. chunk[1]
    end
  end
  scratch.refill(buf, table.concat(texts, '\n'))
  scratch.about(buf).pins = uids
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, span in ipairs(spans) do
    vim.api.nvim_buf_set_extmark(buf, namespace, span[1], span[2], { end_col = span[3], hl_group = span[4] })
  end
end

--- On an arrow, the pin that it points to.
local function open_pin()
  local about, line = scratch.about(vim.api.nvim_get_current_buf()), vim.fn.line('.')
  local item = vim.iter(watch.known(about.session.client).evidence):find(function(known)
    return known.uid == (about.pins[line] or about.pins[line + 1])
  end)
  if item then
    places.show(about.session.client, places.of_pin(item))
  end
end

function M.graph(call)
  local arguments = { all_flows = call.bang }
  requests.open(call.buf, function(session)
    session:run('evidence.graph', arguments, function(graph)
      if #graph.nodes == 0 then
        return ui.say('There is no evidence to draw. Select lines and run :Claimant pin.')
      end
      local about = { session = session }
      local buf = scratch.show('graph', '', nil, about)
      fill(buf, graph)
      vim.wo[0][0].wrap = false
      ui.fit_window()
      vim.keymap.set('n', '<CR>', open_pin, { buffer = buf, desc = "Open the pin's code" })
      local function is_shown()
        return scratch.about(buf) == about
      end
      live.follow('graph', { session = session, topics = { 'evidence' }, is_shown = is_shown, update = function(current, done)
        current:try('evidence.graph', arguments, function(now)
          if now and is_shown() then
            fill(buf, now)
          end
          done()
        end)
      end })
      ui.say('<CR> opens the code of a pin, and q closes the graph.')
    end)
  end)
end

return M
