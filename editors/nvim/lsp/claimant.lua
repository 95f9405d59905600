return require('claimant.lsp').config()
