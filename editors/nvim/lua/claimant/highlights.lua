--- The plugin's highlight groups. Each links to a standard one, so that it suits any colour scheme.
local LINKS = {
  ClaimantPin = 'DiagnosticInfo',
  ClaimantPinChanged = 'DiagnosticWarn',
  ClaimantPinOff = 'NonText',
  ClaimantPinLabel = 'Comment',
  ClaimantHeading = 'Title',
  ClaimantPlace = 'Directory',
  ClaimantVerdict = 'DiagnosticOk',
  ClaimantDetail = 'Comment',
  ClaimantLink = 'Underlined',
}

for name, link in pairs(LINKS) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end
