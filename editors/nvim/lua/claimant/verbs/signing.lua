--- The user's signing key, and the signers whom they trust.
local bundles = require('claimant.verbs.bundles')
local requests = require('claimant.requests')
local scratch = require('claimant.scratch')
local ui = require('claimant.ui')

local M = {}

local function choose(session, arguments)
  session:run('key.choose', arguments)
end

function M.choose_key(call)
  requests.open(call.buf, function(session)
    if call.text ~= '' then
      local name = table.concat(call.words, ' ')
      local file = vim.fs.abspath(vim.fs.normalize(name))
      local is_file = name ~= 'none' and name ~= 'git' and vim.fn.filereadable(file) == 1
      return choose(session, name == 'none' and { none = true } or { key = is_file and file or name })
    end
    session:run('key.list', {}, function(listed)
      if #listed.keys == 0 then
        return ui.warn(listed.message)
      end
      local offered = vim.list_extend(listed.keys, { { label = 'No key', description = 'Leave bundles unsigned' } })
      ui.pick('Sign bundles with', offered, function(key)
        return ui.described(key) .. (key.chosen and ' (in use)' or '')
      end, function(key)
        choose(session, key.value and { key = key.value } or { none = true })
      end)
    end)
  end)
end

local function changed_trust(session)
  return function(result)
    session:announce(result)
    bundles.verify_again()
  end
end

function M.trust_signer(call)
  -- The key that the user has read about, even if the bundle has been replaced since.
  local signer = { name = call.text ~= '' and call.text or nil, fingerprint = scratch.about(call.buf).fingerprint }
  bundles.with_bundle(vim.tbl_extend('force', call, { text = '' }), function(session, arguments)
    session:run('key.trust', vim.tbl_extend('error', arguments, signer), changed_trust(session))
  end)
end

function M.distrust_signer(call)
  requests.open(call.buf, function(session)
    session:run('key.distrust', { name = call.text ~= '' and call.text or nil }, changed_trust(session))
  end)
end

return M
