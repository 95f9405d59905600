/** Why an installation failed, and what to do next. */

export class InstallFailure extends Error {
  /** `needsPython` says that another Python would help. */
  constructor(
    message: string,
    readonly needsPython = false,
  ) {
    super(message);
  }
}

/** What pip and uv print, the most specific first: pip follows every network error with "no matching". */
const CAUSES: [RegExp, string][] = [
  [/No space left|os error 28|ENOSPC/i, "The disk is full. Free about 500 MB, and try again."],
  [
    /CERTIFICATE_VERIFY_FAILED|invalid peer certificate/i,
    "The package index's certificate was not accepted. Behind a proxy, set PIP_CERT or SSL_CERT_FILE to its certificate, and restart the editor.",
  ],
  [
    /connection broken|NewConnectionError|ProxyError|timed out|dns error|error sending request|Failed to (fetch|download)/i,
    "The packages that it depends on could not be downloaded. Check the network, and your proxy or package index settings.",
  ],
  [
    /Failed (building wheel|to build)|metadata-generation-failed|subprocess-exited-with-error/i,
    "A package that it depends on has no wheel for this system, and could not be built. The log names it; most need Rust.",
  ],
  [
    /No matching distribution|ResolutionImpossible|No solution found/i,
    "Your package index lacks a package that it depends on, for this Python and system. The log names it.",
  ],
];

export function failureOf(output: string): InstallFailure {
  const known = CAUSES.find(([sign]) => sign.test(output));
  const last = output.trim().split("\n").at(-1)?.trim();
  return new InstallFailure(known?.[1] ?? (last ? `The installer said: ${last}` : "The installer stopped."));
}
