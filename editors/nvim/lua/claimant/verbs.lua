--- The verbs of `:Claimant`. Each is the function of its name in `claimant.verbs.<area>`.
--- `takes` names what completion offers after it.
return {
  { area = 'claims', name = 'claims', summary = 'List the standing claims' },
  { area = 'claims', name = 'path', summary = "List a claim's path, from source to sink" },
  { area = 'claims', name = 'refuted', summary = 'List the refuted claims, with their proofs' },
  { area = 'claims', name = 'pin-claim', summary = "Pin a claim's path as evidence" },
  { area = 'claims', name = 'accept', summary = 'Accept a claim' },
  { area = 'claims', name = 'reject', summary = 'Reject a claim, with a reason' },
  { area = 'claims', name = 'modify', summary = "Change a claim's severity, with a reason" },
  { area = 'claims', name = 'defer', summary = 'Defer a claim' },
  { area = 'claims', name = 'add-claim', summary = 'Record a finding of your own', ranged = true },
  { area = 'claims', name = 'withdraw', summary = 'Withdraw a finding of your own' },
  { area = 'claims', name = 'baseline', summary = "Record today's claims as known debt" },
  { area = 'claims', name = 'review', summary = 'Have your model review this file' },

  { area = 'routes', name = 'routes', summary = 'List or search the routes, by who can reach them', takes = 'route' },
  { area = 'routes', name = 'route', summary = "List a handler's routes, with their guards and claims" },

  { area = 'evidence', name = 'pin', summary = 'Pin lines as evidence, with a reason', ranged = true },
  { area = 'evidence', name = 'evidence', summary = 'List or search the evidence' },
  { area = 'evidence', name = 'update', summary = "Change a pin's reason, type, tags or relevance", takes = 'pin' },
  { area = 'evidence', name = 'open', summary = "Open a pin's evidence file", takes = 'pin' },
  { area = 'evidence', name = 'toggle', summary = 'Switch a pin on or off', takes = 'pin' },
  { area = 'evidence', name = 'relate', summary = 'Relate a pin to another', takes = 'pin' },
  { area = 'evidence', name = 'suggest', summary = 'Draft the evidence related to a pin', takes = 'pin' },
  { area = 'evidence', name = 'trim', summary = 'List the pins that the task could do without' },
  { area = 'evidence', name = 'diff', summary = "Show how a pin's code has changed", takes = 'pin' },
  { area = 'evidence', name = 'repin', summary = 'Move a pin to these lines', takes = 'pin', ranged = true },
  { area = 'evidence', name = 'refresh', summary = 'Record where the pins are now' },
  { area = 'evidence', name = 'archive', summary = 'Archive a pin', takes = 'pin' },
  { area = 'evidence', name = 'delete', summary = 'Delete a pin', takes = 'pin' },
  { area = 'evidence', name = 'restore', summary = 'Restore an archived or deleted pin', takes = 'pin' },
  { area = 'evidence', name = 'graph', summary = 'Draw the relations between pins' },

  { area = 'flows', name = 'flow', summary = 'Switch to a flow', takes = 'flow' },
  { area = 'flows', name = 'new-flow', summary = 'Start a flow' },

  { area = 'bundles', name = 'preview', summary = 'Preview the prompt, writing nothing', takes = 'filter' },
  { area = 'bundles', name = 'assemble', summary = 'Write the prompt and the bundle', takes = 'filter' },
  { area = 'bundles', name = 'copy', summary = 'Copy the prompt to the clipboard', takes = 'filter' },
  { area = 'bundles', name = 'verify', summary = 'Verify a bundle', takes = 'file' },
  { area = 'bundles', name = 'report', summary = 'Show a bundle as a report', takes = 'file' },
  { area = 'bundles', name = 'submit', summary = 'Send a bundle to your agent', takes = 'file' },

  { area = 'server', name = 'run', summary = 'Run any operation, and show its result', takes = 'operation' },
  { area = 'server', name = 'restart', summary = 'Restart the server' },
  { area = 'server', name = 'log', summary = 'Open the log' },
}
