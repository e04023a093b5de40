// What the API answers, as far as the page reads it. ../server/openapi.yaml describes the routes.

type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string | number | boolean | string[] | null | undefined>;
/** A view draws the page for the parameters of its URL. */
type View = (params: URLSearchParams) => Promise<Child>;
type Way = "up" | "down";

interface GraphNode {
  id: string; kind: string; name: string; namespace: string; version: string; column: string; row: string; depth: number;
  time?: string; more?: boolean; run?: string; tags?: string[]; status?: string; expired?: boolean; replay?: boolean;
  aliases?: { namespace: string; name: string }[]; owners?: string[];
}
interface Edge {
  from: string; to: string; evidence: string; count?: number; last_seen?: string; transformation?: string;
  past?: boolean; by_time?: boolean; uncertain?: boolean;
}
interface Graph {
  nodes: GraphNode[]; edges: Edge[]; truncated: boolean; counts?: Record<string, number>; notes?: string[];
  incomplete?: boolean; past_skipped?: boolean; loops?: unknown[];
}

interface Entry { path: string; path_base64?: string; type: string; id: string; size: number; files: number; target?: string; erasure?: string }
interface Listing { files: Entry[]; folder: boolean; next?: string }
interface Version {
  dataset: string; version: string; snapshot: string; kind: string; key?: string[]; parents: string[]; message: string; author: string;
  time: string; run: string | null; files: number; bytes: number; tags: string[]; branches: string[]; standing?: string;
  expired: boolean; redacted: boolean; origin?: string; file?: Entry; has_diverged?: boolean;
}
interface Log { dataset: string; versions: Version[]; more: boolean }
interface Changes {
  added: string[]; removed: string[]; modified: string[]; renamed: { from: string; to: string }[]; totals: Record<string, number>; more: boolean;
}

type Figure = number | string;
interface Column {
  name: string; type: string; nulls: number; distinct: number; top: { value: string; count: number }[]; estimated: string[];
  min?: Figure; max?: Figure; mean?: number; quantiles?: Record<string, Figure>; histogram?: number[]; not_finite?: number;
}
interface Sample { old_row?: number; new_row?: number; key: (string | null)[]; fields: { column: string; old: string | null; new: string | null }[] }
interface RowChanges {
  key: string[] | null;
  rows: Record<"old" | "new" | "added" | "removed" | "changed" | "unchanged", number>;
  columns: Record<"added" | "removed" | "retyped", string[]>;
  distributions: { name: string; changed: number; shift: number | null; old: Column; new: Column }[];
  duplicates: Record<"old" | "new", { keys: number }>;
  samples: Record<"added" | "removed" | "changed", Sample[]>;
}

interface Environment {
  system: string; architecture: string; distribution?: string; image?: string;
  python?: { implementation: string; version: string }; program?: { name: string; version?: string };
  packages?: { name: string; version: string }[]; conda?: { name: string; version: string }[];
}
/** A reader gets none of the optional properties but ended, replays, verdict and repeats. */
interface Run {
  run: string; job: string; status: string; started: string; ended?: string; exit_code: number | null;
  inputs: { dataset: string; version: string }[]; outputs: { dataset: string; version: string }[];
  replays?: string; verdict?: string; repeats?: Run[]; withheld?: boolean;
  author?: string; host?: string; dir?: string; command?: string[]; watch?: string; warnings?: string[];
  params?: Record<string, string>; variables?: Record<string, string>; metrics?: Record<string, Figure>;
  code?: { id: string; files: number; size: number }; git?: { commit?: string; dirty?: boolean }; environment?: Environment;
  machine?: { cpu?: string; cores?: number; gpus?: string[] }; drift?: { kind: string; name: string; was: string; now: string }[];
}
interface Cause { factor: string; name: string; was: string; now: string; columns: string[]; details: string[]; diff?: string; job?: string; upstream?: Cause[] }
interface Comparison { a: string; b: string; metric_changes: { name: string; was?: Figure; now?: Figure }[]; causes: Cause[]; warnings: string[] }

interface Field { name: string; type?: string; description?: string; was?: string }
interface Definition { text?: string; columns?: Record<string, { text?: string }> }
interface Training { asset: { name: string }; definition: Definition | null; basis: string; now?: unknown }
interface Neighbour extends GraphNode { edge: Edge; feeds?: string }
interface Description extends GraphNode {
  facets: {
    description?: string; schema?: Field[]; owners?: { name: string }[]; tags?: { key: string; value: string; field?: string }[];
    quality?: { rows?: number; bytes?: number }; assertions?: { assertion: string; success: boolean; column?: string }[];
    lifecycle?: { change: string }; sql?: { query: string }; code?: { url: string; path?: string }; error?: { message?: string; stack?: string };
  };
  definitions?: (Definition & { source: string; since: string; until?: string })[];
  trained_on?: Training[];
  withheld?: boolean; schema_changes: { time: string; added: Field[]; removed: Field[]; retyped: Field[] }[];
  inputs: Neighbour[]; outputs: Neighbour[]; columns: Neighbour[]; versions: GraphNode[]; runs: GraphNode[]; total: number; truncated: boolean;
}
interface Checkup {
  findings: { rule: string; nodes: GraphNode[] | null; problem: string; remedy: string }[];
  totals: Record<string, number>; truncated: boolean; counts: Record<string, number>;
}

interface SourceRow extends GraphNode { file?: string; values: Record<string, string | null> | null; assumed: boolean; declared: boolean }
interface Prediction {
  id: string; time?: string; dataset: string; version: string; models: GraphNode[]; assumed: boolean; features: unknown; output: unknown;
  sources: SourceRow[]; origins?: SourceRow[]; trained_on: GraphNode[]; held_out?: GraphNode[];
}
interface Asset { name: string; namespace: string; nodes: string[]; owners: string[] | null; licence: string; tags: Description["facets"]["tags"] | null }
/** A reader gets only the graph, and withheld. */
interface Evidence extends Graph {
  withheld?: boolean; subjects: { version?: string; path?: string; run?: string }[]; row_found?: boolean; row_readings?: string[]; predictions?: Prediction[]; assets: Asset[];
  answer: { made: string; replay: string; confirmed: boolean; exact: boolean; model_only?: boolean; data: string[]; sources: string[] }; trained_on?: Training[];
  findings: { kind: string; text: string }[];
  runs: (Run & { replay: { verdict: string; run?: string; text: string } })[];
  versions: { version: string; dataset: string; kind: string; root: { files: number; size: number }; author?: string; message?: string; run?: string; origin?: { name: string } }[];
  evaluation?: {
    overlaps: { training: string; evaluation: string; basis: string; unit: string; total: number; shared: number; shared_keys?: number; text: string }[];
    notes: string[];
  };
}
