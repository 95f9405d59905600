/** The parts of the server's JSON that the extension reads. */
import type { Range } from "vscode-languageclient";

export type Arguments = Record<string, unknown>;

export interface Place {
  uri: string;
  range: Range;
}

export interface Step extends Place {
  note: string;
  file_path: string;
  line: number;
}

export interface Gap extends Place {
  file_path: string;
  reason: string;
}

/** One answer of a picker, in plain words. */
export interface Choice<Value = string> {
  value: Value;
  label: string;
  description?: string;
}

/** That of a squiggle: error, warning, information or hint. */
export type Level = 1 | 2 | 3 | 4;

export type Fate =
  "stands" | "rejected" | "baseline" | "refuted" | "superseded" | "ignored" | "outdated" | "ungrounded";

export interface Verdict {
  type: "accept" | "reject" | "modify" | "defer";
  label: string;
  reason: string | null;
  user_id: string | null;
}

export interface Claim extends Place {
  id: string;
  type: string;
  title: string;
  place: string;
  level: Level;
  fate: Fate;
  /** Why it does not stand, in words. */
  why_apart: string | null;
  verdict: Verdict | null;
  page_uri: string | null;
  cwe_uri: string | null;
  message: string;
  severity: string;
  confidence_basis: "proven" | "inferred" | "heuristic" | "unknown";
  claimants: string[];
  suppressed: boolean;
  suppression_reason: string | null;
  location: { file_path: string; start_line: number; start_col: number };
  proof_obligation: { assumptions: string[]; broken_if: string[]; unknowns: string[] };
  advice: { advice: string } | null;
  paths: Step[][];
  /** Other places that support it, such as the routes that do make a check. */
  grounds: Step[];
}

/** How the claims are grouped and filtered. */
export interface ClaimsOptions {
  group_by?: string;
  text?: string;
  basis?: string[];
  exposure?: string[];
  new?: boolean;
  unjudged?: boolean;
}

export interface Section {
  key: string;
  title: string;
  description: string;
  level: Level;
  claim_ids: string[];
  /** Set where the section is a cause. */
  group_id: string | null;
}

export type Exposure = "anonymous" | "unknown" | "user" | "privileged";

export interface Guard extends Place {
  name: string;
  exposure: Exposure;
  note: string;
  location: { file_path: string; start_line: number };
}

/** Its place is that of its handler. */
export interface Route extends Place {
  digest: string;
  label: string;
  framework: string;
  handler: string;
  exposure: Exposure;
  public: string | null;
  location: { file_path: string; start_line: number };
  guards: Guard[];
  claims: string[];
}

/** The argument of `claimant.showRoutes`. */
export interface HandlerRoutes {
  root: string;
  file_path: string;
  handlers: string[];
}

/** Standing claims with one cause. Its place is that of the cause. */
export interface Group extends Place {
  id: string;
  message: string;
  location: { file_path: string; start_line: number };
  claim_ids: string[];
}

export type SinkStatus = "reached" | "open" | "reviewed" | "safe";

export interface Sink extends Place {
  id: string;
  title: string;
  status: SinkStatus;
  reason: string;
  operation: string;
  severity: string;
  exposure: Exposure | null;
  location: { file_path: string; start_line: number; start_col: number };
  trail_end_at: Place | null;
}

export type Direction = "back" | "forward";

export type StepKind =
  "value" | "storage" | "source" | "sink" | "constant" | "check" | "guard" | "sanitizer" | "lost";

export interface TraceStep extends Place {
  kind: StepKind;
  depth: number;
  note: string;
  code: string;
  location: { file_path: string; start_line: number };
}

export interface Trace {
  /** The workspace, or a file in it: the server takes either. */
  root: string;
  summary: string;
  /** Where it starts, as `evidence.add` takes it. */
  place: string;
  direction: Direction;
  steps: TraceStep[];
}

export interface PinRelation {
  relation: string;
  label: string;
  /** The other pin's. */
  uid: string;
  evidence_id: string;
  other_label: string;
  outgoing: boolean;
}

export interface Pin extends Partial<Place> {
  uid: string;
  evidence_id: string;
  title: string;
  /** The first line of its reason. */
  label: string;
  place: string;
  heading: string;
  /** False where the search leaves it out. */
  matches: boolean;
  relations: PinRelation[];
  justification: string;
  evidence_type: string;
  relevance: string;
  tags: string[];
  state: "draft" | "active" | "inactive" | "archived" | "deleted";
  flow: string | null;
  file_uri: string;
  anchor: {
    status: "fresh" | "moved" | "changed" | "ambiguous" | "lost";
    file_path?: string | null;
    start_line?: number | null;
    end_line?: number | null;
  };
}

export interface Workspace {
  root: string;
  uri: string;
  /** It is here only for a file outside the window's folders, and nothing is collected in it. */
  incidental: boolean;
}

export interface WorkspaceClaims extends Workspace {
  indexing: boolean;
  summary: string;
  unknowns: string[];
  gaps: Gap[];
  problems: string[];
  claims: Claim[];
  /** The ids of the claims, worst first and with each group's together. */
  order: string[];
  groups: Group[];
  /** Why nothing is being analysed. */
  stopped: string[];
  settings_uri: string | null;
  counts: { standing: number; judged: number; shown: number; failing: number; baseline: number };
  progress: string;
  /** The filter in words. */
  filter: string;
  filter_problem: string;
  sections: Section[];
  apart: { fate: Exclude<Fate, "stands">; title: string; claim_ids: string[] }[];
  choices: Record<"group_by" | "basis" | "exposure", Choice[]>;
}

export interface WorkspaceRoutes extends Workspace {
  indexing: boolean;
  /** Empty where the analysis failed. */
  summary: string;
  not_analysed: string;
  /** The words for each, widest first. */
  exposures: Record<Exposure, string>;
  total: number;
  routes: Route[];
}

export interface WorkspaceSinks extends Workspace {
  indexing: boolean;
  summary: string;
  /** Null while indexing, and where the analysis failed. */
  counts: Record<SinkStatus, number> | null;
  sinks: Sink[];
}

export interface WorkspaceEvidence extends Workspace {
  flow: string | null;
  flows: Flow[];
  choices: Record<"type" | "relevance" | "relation", Choice[]>;
  evidence: Pin[];
  problems: (Place & { path: string; message: string; fix: string })[];
}

export interface PinCost {
  uid: string;
  tokens: number | null;
  /** Why the prompt goes without it. */
  left_out: string | null;
}

/** The result of `evidence.list` with `tokens`. */
export interface CostListing {
  flow: string | null;
  /** Null where the prompt cannot be assembled, and `notes` then says why. */
  prompt_tokens: number | null;
  budget: number | null;
  evidence: PinCost[];
  notes: string[];
}

export interface Flow {
  slug: string;
  title: string;
  path: string;
  current: boolean;
  items: number;
}

/** The argument of `claimant.prompt`. */
export interface Prompt {
  command: string;
  arguments: Arguments;
  fields: PromptField[];
}

export interface PromptField {
  name: string;
  prompt: string;
  value?: string;
  multiline?: boolean;
  choices?: Choice<unknown>[];
}

export interface Undo {
  operation: string;
  arguments: Arguments;
}

export interface Change {
  message: string;
  warnings?: string[];
  evidence?: Pin[];
  undo?: Undo | null;
}

/** What `claimant/outcome` tells of a command that was run with `announce`. */
export interface Outcome extends Change {
  root: string;
}

export interface Suggestion {
  action: "toggle_off" | "archive";
  reasons: string[];
  evidence: Pin;
}

export interface Graph {
  nodes: Pick<Pin, "uid" | "evidence_id" | "label" | "place" | "state">[];
  /** Directed from source to sink. */
  edges: { from: string; to: string; relation: string; label: string }[];
}

export interface PinDiff {
  title: string;
  file_path: string;
  before: string;
  after: string | null;
}

export interface Assembly {
  summary: string;
  prompt: string | null;
  prompt_path: string | null;
  /** Set where a file's prompt was copied, and nothing was assembled. */
  copied_from?: string;
  options?: Arguments;
  signed: boolean;
  tokens: number;
  notes: string[];
  left_out: { evidence_id: string; reason: string }[];
}

export interface Verification {
  summary: string;
  level: "ok" | "warning" | "error";
  signature: "own" | "trusted" | "unknown" | "unsigned" | "failed";
  fingerprint: string | null;
  /** Markdown. */
  page: string;
}

export interface SigningKey extends Choice {
  fingerprint: string;
  in_agent: boolean;
  chosen: boolean;
}

export interface Report {
  summary: string;
  /** Null where it was written to `output_path`. */
  text: string | null;
  output_path: string | null;
  bundle_path: string | null;
  warnings: string[];
  signed: boolean;
}
