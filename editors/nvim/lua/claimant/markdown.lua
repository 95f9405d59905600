--- Reading the Markdown in a buffer.
local M = {}

local namespace = vim.api.nvim_create_namespace('claimant.escapes')

--- Parsed, so that what is only quoted as code stays as it is.
--- @return TSNode[][] matches The captures of each, in the order of `pattern`.
local function inline_matches(buf, pattern)
  local found, parser = {}, vim.treesitter.get_parser(buf, 'markdown')
  local query = vim.treesitter.query.parse('markdown_inline', pattern)
  parser:parse(true)
  local inline = parser:children().markdown_inline
  for _, tree in pairs(inline and inline:trees() or {}) do
    for _, match in query:iter_matches(tree:root(), buf) do
      found[#found + 1] = vim.iter(match):flatten():totable()
    end
  end
  return found
end

--- The last comes first, so that replacing one does not move the others.
function M.links_in(buf)
  local links = {}
  for _, nodes in ipairs(inline_matches(buf, '(inline_link (link_text) @text (link_destination) @to) @link')) do
    local row, first, last_row, last = nodes[3]:range()
    local text, target = vim.treesitter.get_node_text(nodes[1], buf), vim.treesitter.get_node_text(nodes[2], buf)
    target = target:match('^<(.*)>$') or target
    if row == last_row and (target:find('^file:') or target:find('^https://')) then
      links[#links + 1] = { row = row, first = first, last = last, text = text, target = target }
    end
  end
  table.sort(links, function(one, other)
    return one.row > other.row or one.row == other.row and one.first > other.first
  end)
  return links
end

--- Neovim would show `\_\_init\_\_.py`.
function M.hide_escapes(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local is_parsed, escapes = pcall(inline_matches, buf, '(backslash_escape) @escape')
  for _, nodes in ipairs(is_parsed and escapes or {}) do
    local row, column = nodes[1]:range()
    vim.api.nvim_buf_set_extmark(buf, namespace, row, column, { end_col = column + 1, conceal = '' })
  end
end

return M
