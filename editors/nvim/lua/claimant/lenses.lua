--- Showing code lenses, which Neovim leaves off, and keeping them up to date after each analysis.
local M = {}

local codelens = vim.lsp.codelens
--- From 0.12, lenses are switched on for a buffer, and Neovim asks for them after each edit.
local has_switch = codelens.enable ~= nil

local function is_wanted(client, buf)
  local is_on = vim.tbl_get(client.settings, 'claimant', 'routeLenses') ~= false
  return is_on and vim.bo[buf].filetype == 'python'
end

local function is_shown(client, buf)
  if not vim.api.nvim_buf_is_loaded(buf) then
    return false
  elseif has_switch then
    return codelens.is_enabled({ bufnr = buf })
  end
  return is_wanted(client, buf)
end

local function as_text(lenses)
  return vim.fn.sort(vim.tbl_map(function(lens)
    return ('%d %s'):format(lens.range.start.line, lens.command.title)
  end, lenses))
end

local function draw(lenses, context)
  if not has_switch then
    return codelens.on_codelens(nil, lenses, context)
  end
  local drawn = vim.tbl_map(function(one)
    return one.lens
  end, codelens.get({ bufnr = context.bufnr, client_id = context.client_id }))
  -- 0.12.2 ignores a server's refresh once the buffer has been edited. This flickers, so it needs a cause.
  if not vim.deep_equal(as_text(drawn), as_text(lenses)) then
    codelens.enable(false, { bufnr = context.bufnr })
    codelens.enable(true, { bufnr = context.bufnr })
  end
end

local function refresh(client, buf)
  if not is_shown(client, buf) then
    return
  end
  local tick = vim.b[buf].changedtick
  local params = { textDocument = vim.lsp.util.make_text_document_params(buf) }
  client:request('textDocument/codeLens', params, function(err, lenses, context)
    if err or not is_shown(client, buf) then
      return
    elseif tick ~= vim.b[buf].changedtick then
      return refresh(client, buf)
    end
    draw(type(lenses) == 'table' and lenses or {}, context)
  end, buf)
end

function M.attached(client, buf)
  if not has_switch then
    refresh(client, buf)
  elseif is_wanted(client, buf) then
    codelens.enable(true, { bufnr = buf })
  end
end

--- 0.11 erases a lens when it is run.
M.was_run = refresh

function M.on_refresh(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for buf in pairs(client and client.attached_buffers or {}) do
    refresh(client, buf)
  end
  return vim.NIL
end

return M
