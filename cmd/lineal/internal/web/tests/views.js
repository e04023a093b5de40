// Each view of the project, as a name, its URL, and some of what it must show.

import { FORMULA, MARKUP, WAREHOUSE } from "./project.js";

const outside = (name) => new URLSearchParams({ node: name, namespace: WAREHOUSE });

export const viewsOf = ({ first, second, odd }) => [
  ["home", "", "Drop a model file here", "data/clean.csv", "train"],
  ["datasets", "datasets", "data/raw", "model.json", "v2"],
  ["search", "search?text=clean", "data/clean.csv", "job"],
  ["no results", "search?text=zebra", "Nothing has “zebra” in its name", "Try fewer words"],
  ["versions", "lineage?node=model.json", "model.json", "data/clean.csv", "@v2"],
  ["assets", "lineage?node=data/clean.csv&by=asset", "data/raw", "clean", "train", "model.json"],
  ["columns", `lineage?${outside("chain.t2")}&by=column`, "amount", "direct aggregation"],
  ["hub", `lineage?${outside("shop.orders")}`, "395 more jobs"],
  ["asset", `asset?${outside("chain.t2")}`, "numeric", "direct aggregation", "step_2", MARKUP],
  ["definition", "asset?node=mean-mass", "the mean of mass_g over all birds"],
  ["outside run", "asset?node=00000000-0000-4000-8000-000000000600", "failed", `select '${MARKUP}'`, `${MARKUP} hunter2`],
  ["files", "dataset?node=photos", "many", "a.png", MARKUP],
  ["picture", "dataset?node=photos&path=b.svg", "40 × 40"],
  ["text", "dataset?node=photos&path=c.html", `<script>top.ran=1</script>${MARKUP}`],
  ["table", "dataset?node=people.csv", MARKUP, FORMULA],
  ["profile", "dataset?node=data/clean.csv&tab=profile", "body_mass_g", "Gentoo", "median"],
  ["history", "dataset?node=people.csv&tab=history", "first", MARKUP],
  ["file changes", "dataset?node=data/raw&tab=changes", "1 added", "2010.csv", "Rows added"],
  ["row changes", "dataset?node=people.csv&tab=changes", "30 → 31", "Rows removed", FORMULA],
  ["about", "dataset?node=model.json&tab=about", "Made from", "train"],
  ["runs", "runs", "accuracy", "succeeded", MARKUP],
  ["run", `run?node=${first}`, "python3 train.py 3", "trained on", "identical", `lineal repro ${first.slice(0, 10)}`],
  ["odd run", `run?node=${odd}`, `${MARKUP} hunter2`],
  ["code", `code?node=${first}&path=train.py`, "HOLD_OUT = 4"],
  ["compare", `compare?from=${first}&to=${second}`, "+HOLD_OUT = 3", "data/raw", /accuracy\s+0\.9/, "--isolate"],
  ["what to audit", "audit", "A prediction"],
  ["audit", "audit?node=model.json", /Replay\s+Confirmed/, "data/raw", "2010 season", "python3 clean.py", /field\.visits\s+\S+\s+an outside source/, "Overlap of training and evaluation"],
  ["overlap", "audit?node=leaky.bin", "Not confirmed", "only declared", "1 of 2 rows"],
  ["prediction", "audit?prediction=p-81", "Gentoo", "model.json", "people.csv", "assumed"],
  ["check", "check", "Events from the future", "early"],
  ["token", "token", "Enter a token"],
  ["nowhere", "constructor", "This address leads nowhere"],
];
