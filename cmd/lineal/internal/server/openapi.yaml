openapi: 3.1.0
info:
  title: lineal
  version: "1"
  description: >-
    Takes OpenLineage events, and answers questions about the graph. A server that has a token needs one for every route
    under /api/v1 but this file, and for /metrics. The token that may only read sees no SQL, commands, logs or messages,
    and nothing of what files hold. An answer that has left such things out says `withheld`. A question is refused if it has
    a parameter that is not listed, or repeats one but kind, key, row, where, require, forbid-tag or rule.
security:
  - token: []
  - {}
paths:
  /api/v1/lineage:
    post:
      operationId: postEvent
      summary: Store one event
      parameters:
        - $ref: "#/components/parameters/env"
      requestBody:
        required: true
        description: A run, job or dataset event of at most 16 MiB. It may be gzipped.
        content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
      responses:
        "200":
          description: The event is durable. Sending it again changes nothing.
          content: {application/json: {schema: {type: object, properties: {accepted: {type: integer}}}}}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/lineage/batch:
    post:
      operationId: postEventBatch
      summary: Store many events
      parameters:
        - $ref: "#/components/parameters/env"
      requestBody:
        required: true
        description: An array, or JSON Lines, of at most 32 MiB before and after gzip.
        content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Event"}}}}
      responses:
        "200":
          description: The events that are not listed as failed are durable.
          content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/predictions:
    post:
      operationId: postPredictions
      summary: Store lines of an inference log
      requestBody:
        required: true
        description: JSON Lines of at most 1 MiB each, and 32 MiB in all before and after gzip.
        content: {application/x-ndjson: {schema: {type: object, required: [id, model]}}}
      responses:
        "200":
          description: The lines that are not listed as rejected are durable.
          content: {application/json: {schema: {type: object, required: [accepted, duplicates, assumed_count, rejected, rejected_count]}}}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/trace:
    get:
      operationId: trace
      summary: What something was made from
      parameters:
        - $ref: "#/components/parameters/node"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/column"
        - $ref: "#/components/parameters/assets"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/env"
        - $ref: "#/components/parameters/depth"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/row"
        - $ref: "#/components/parameters/key"
      responses:
        "200":
          description: The JSON of the command `lineal trace`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/impact:
    get:
      operationId: impact
      summary: What was made from something
      parameters:
        - $ref: "#/components/parameters/node"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/column"
        - $ref: "#/components/parameters/assets"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/env"
        - $ref: "#/components/parameters/depth"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/row"
        - $ref: "#/components/parameters/key"
      responses:
        "200":
          description: The JSON of the command `lineal impact`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/path:
    get:
      operationId: path
      summary: A shortest way from one thing to another
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/column"
        - $ref: "#/components/parameters/assets"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/env"
        - $ref: "#/components/parameters/depth"
        - $ref: "#/components/parameters/searched"
      responses:
        "200":
          description: The JSON of the command `lineal path`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Path"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/audit:
    get:
      operationId: audit
      summary: The evidence behind a version or a run; a reader gets only its graph
      parameters:
        - $ref: "#/components/parameters/node"
        - $ref: "#/components/parameters/row"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/prediction"
        - $ref: "#/components/parameters/profile"
        - $ref: "#/components/parameters/require"
        - $ref: "#/components/parameters/forbidTag"
      responses:
        "200":
          description: The JSON of the command `lineal audit`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/show:
    get:
      operationId: show
      summary: The facets of an asset, a job or an outside run
      parameters:
        - $ref: "#/components/parameters/node"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/at"
      responses:
        "200":
          description: The JSON of the command `lineal show`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Description"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/search:
    get:
      operationId: search
      summary: Assets, jobs and columns by name
      parameters:
        - $ref: "#/components/parameters/text"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/env"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The JSON of the command `lineal search`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/check:
    get:
      operationId: check
      summary: Faults in the lineage itself
      parameters:
        - $ref: "#/components/parameters/rule"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The JSON of the command `lineal check`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Checkup"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/datasets:
    get:
      operationId: datasets
      summary: The repository's own datasets, by name
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: A page of the JSON of `lineal ls`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Datasets"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/log:
    get:
      operationId: log
      summary: A dataset's versions, newest first
      parameters:
        - $ref: "#/components/parameters/ref"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: A page of the JSON of `lineal log`.
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/version:
    get:
      operationId: version
      summary: One version, or a path in it
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The JSON of `lineal show REF`, less what is declared of its dataset, which /api/v1/show gives.
          content: {application/json: {schema: {$ref: "#/components/schemas/Target"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/origin:
    get:
      operationId: origin
      summary: Where a file came from, by its BLAKE3
      parameters:
        - $ref: "#/components/parameters/hash"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: The versions that hold it, or the run that recorded it only by its hash. The newest come first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Origin"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/ls:
    get:
      operationId: ls
      summary: The entries of one folder, by name
      parameters:
        - $ref: "#/components/parameters/ref"
        - $ref: "#/components/parameters/start"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: A page of the JSON of `lineal ls --shallow REF`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Files"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/diff:
    get:
      operationId: diff
      summary: The files that differ between two versions
      parameters:
        - $ref: "#/components/parameters/old"
        - $ref: "#/components/parameters/new"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: The JSON of `lineal diff`, with the same page of each list.
          content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cat:
    get:
      operationId: cat
      summary: The bytes of a file
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The bytes, as an attachment. If some cannot be read, the connection is closed early. It needs the token that may write.
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/preview:
    get:
      operationId: preview
      summary: Some rows of a table
      parameters:
        - $ref: "#/components/parameters/ref"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: The rows, with each cell cut at 1000 bytes. A page ends early past 4 MiB. It needs the token that may write.
          content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/profile:
    get:
      operationId: profile
      summary: The statistics of a table's columns
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The JSON of `lineal profile`. It needs the token that may write.
          content: {application/json: {schema: {$ref: "#/components/schemas/Profile"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/diff/rows:
    get:
      operationId: diffRows
      summary: The rows that differ between two tables
      parameters:
        - $ref: "#/components/parameters/old"
        - $ref: "#/components/parameters/new"
        - $ref: "#/components/parameters/matchKey"
        - $ref: "#/components/parameters/noKey"
        - $ref: "#/components/parameters/samples"
      responses:
        "200":
          description: The JSON of `lineal diff --rows`. It needs the token that may write.
          content: {application/json: {schema: {$ref: "#/components/schemas/RowChanges"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/runs:
    get:
      operationId: runs
      summary: The repository's own runs, newest first
      parameters:
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/reverse"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/pageSize"
      responses:
        "200":
          description: A page of the JSON of `lineal runs`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Runs"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/run:
    get:
      operationId: run
      summary: One run, or the one that made a version
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The JSON of `lineal show RUN`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/run/log:
    get:
      operationId: runLog
      summary: The end of what a run printed
      parameters:
        - $ref: "#/components/parameters/ref"
        - $ref: "#/components/parameters/tail"
      responses:
        "200":
          description: The JSON of `lineal show RUN --log`. It needs the token that may write.
          content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/why:
    get:
      operationId: why
      summary: What made two runs differ
      parameters:
        - $ref: "#/components/parameters/old"
        - $ref: "#/components/parameters/new"
      responses:
        "200":
          description: The JSON of `lineal why`. Nothing is run. It needs the token that may write.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access:
    get:
      operationId: access
      summary: What the token allows
      responses:
        "200":
          description: The token is good.
          content: {application/json: {schema: {$ref: "#/components/schemas/Access"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/openapi.yaml:
    get:
      operationId: describe
      summary: This file
      security: []
      responses:
        "200": {description: This file., content: {application/yaml: {}}}
  /healthz:
    get:
      operationId: health
      summary: Readiness
      security: []
      responses:
        "200": {description: The index is built and the store answers.}
        "503": {$ref: "#/components/responses/Later"}
  /metrics:
    get:
      operationId: metrics
      summary: Counters for Prometheus
      responses:
        "200": {description: Prometheus's text format., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    node: {name: node, in: query, required: true, schema: {type: string}, description: "A ref, an id, the BLAKE3 of a file, or the name of an outside asset, job or run. Never a path on the server."}
    from: {name: from, in: query, required: true, schema: {type: string}, description: "Where data comes from, named as a node is."}
    to: {name: to, in: query, required: true, schema: {type: string}, description: "Where it goes."}
    text: {name: text, in: query, required: true, schema: {type: string}, description: "Words that a name or its namespace must hold."}
    namespace: {name: namespace, in: query, schema: {type: string}, description: "That of an outside asset or job, if its name is not unique."}
    column: {name: column, in: query, schema: {type: string}, description: "Follow this column."}
    assets: {name: assets, in: query, schema: {type: boolean}, description: "Fold versions and runs into their assets and jobs."}
    at: {name: at, in: query, schema: {type: string}, description: "Answer as of this date or time."}
    since: {name: since, in: query, schema: {type: string}, description: "Follow all that ran from this date or time on."}
    env: {name: env, in: query, schema: {type: string}, description: "The environment. A query leaves out what is in another."}
    depth: {name: depth, in: query, schema: {type: integer}, description: "The most hops."}
    limit: {name: limit, in: query, schema: {type: integer}, description: "The most to list. 0, or any more, means 200000."}
    searched: {name: limit, in: query, schema: {type: integer}, description: "Give up after looking at this many nodes."}
    kind: {name: kind, in: query, schema: {type: string}, description: "List only these kinds, separated by commas."}
    count: {name: count, in: query, schema: {type: boolean}, description: "Give only the totals by kind."}
    row: {name: row, in: query, schema: {type: string}, description: "Follow the row that has this key. It needs the token that may write."}
    key: {name: key, in: query, schema: {type: string}, description: "Look for the row in this column."}
    prediction: {name: prediction, in: query, schema: {type: string}, description: "An id to audit, in place of a node. It needs the token that may write."}
    profile: {name: profile, in: query, schema: {type: boolean}, description: "Add the tables' profiles, and the overlap of training and evaluation data. A reader gets neither."}
    require: {name: require, in: query, schema: {type: string}, description: "Rules of the gate, separated by commas. The status is 200 either way, so read gate.passed. It needs the token that may write."}
    forbidTag: {name: forbid-tag, in: query, schema: {type: string}, description: "Tags that fail the gate, likewise."}
    rule: {name: rule, in: query, schema: {type: string}, description: "Apply only these rules, separated by commas."}
    stale: {name: stale, in: query, schema: {type: string}, description: "How long a job may be silent, such as 2d."}
    ref: {name: node, in: query, required: true, schema: {type: string}, description: "A ref such as data/raw@v1:a.csv, or the id of a version or a run."}
    hash: {name: node, in: query, required: true, schema: {type: string}, description: "The 64 hex digits that b3sum prints."}
    old: {name: from, in: query, required: true, schema: {type: string}, description: "The earlier side, as a ref or an id."}
    new: {name: to, in: query, required: true, schema: {type: string}, description: "The later side."}
    name: {name: name, in: query, schema: {type: string}, description: "List only the dataset that has exactly this name."}
    offset: {name: offset, in: query, schema: {type: integer}, description: "How many to pass over."}
    pageSize: {name: limit, in: query, schema: {type: integer, default: 100}, description: "The most to list. 0, or any more, means 1000."}
    start: {name: start, in: query, schema: {type: string}, description: "Begin at this name, or at the one after it."}
    cursor: {name: cursor, in: query, schema: {type: string}, description: "The next of the page before."}
    all: {name: all, in: query, schema: {type: boolean}, description: "Also list the outputs of failed runs and of replays."}
    matchKey: {name: key, in: query, schema: {type: string}, description: "Match rows by this column, in place of the recorded key. It may be repeated."}
    noKey: {name: no-key, in: query, schema: {type: boolean}, description: "Compare whole rows, though a key was recorded."}
    samples: {name: samples, in: query, schema: {type: integer, default: 5}, description: "How many rows of each sort to show, up to 100."}
    tail: {name: tail, in: query, schema: {type: integer, default: 1048576}, description: "How many of the last bytes to give, up to 32 MiB."}
    job: {name: job, in: query, schema: {type: string}, description: "Only runs of this job."}
    status: {name: status, in: query, schema: {enum: [succeeded, failed, interrupted, unfinished]}}
    where: {name: where, in: query, schema: {type: string}, description: "A condition such as accuracy>=0.9. It may be repeated, and needs the token that may write."}
    sort: {name: sort, in: query, schema: {type: string}, description: "A metric or parameter, greatest first. It needs the token that may write."}
    reverse: {name: reverse, in: query, schema: {type: boolean}, description: "Least or oldest first."}
  responses:
    Error:
      description: >-
        400 for a bad event or parameter, 401 for a missing or wrong token, 403 for what a reader may not do or a foreign
        Host or Origin, 404 for an unknown name, 409 for a ref that has diverged, 410 for what was expired or erased, 413 for a
        body that is too large, 415 for an unknown encoding.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Later:
      description: The queue is full, or the store or the index is not ready. Try again.
      headers: {Retry-After: {schema: {type: integer}, description: Seconds to wait.}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error: {type: object, required: [error], properties: {error: {type: string}}}
    Event:
      type: object
      description: As in https://openlineage.io/spec/2-0-2/OpenLineage.json
      required: [eventTime]
    Batch:
      type: object
      required: [status, summary, failed_events]
      properties:
        status: {enum: [success, partial_success]}
        summary: {type: object, additionalProperties: {type: integer}}
        failed_events:
          type: array
          items: {type: object, properties: {index: {type: integer}, reason: {type: string}, retriable: {type: boolean}}}
    Node:
      type: object
      required: [id, kind, name, namespace, version, column, row, depth]
      properties:
        id: {type: string}
        kind: {type: string}
        name: {type: string}
        namespace: {type: string}
        version: {type: string}
        column: {type: string}
        row: {type: string}
        depth: {type: integer}
        time: {type: string, format: date-time}
        more: {type: boolean, description: A depth or limit kept the walk from its neighbours.}
        run: {type: string, description: The UUID of an outside run.}
        status: {type: string}
        aliases: {type: array, items: {type: object, properties: {namespace: {type: string}, name: {type: string}}}}
        owners: {type: array, items: {type: string}}
    Edge:
      type: object
      required: [from, to, evidence]
      properties:
        from: {type: string}
        to: {type: string}
        evidence: {enum: [observed, reported, parsed, declared]}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        count: {type: integer}
        transformation: {type: string}
        past: {type: boolean, description: The job no longer has the edge.}
        by_time: {type: boolean, description: Only the times say which version was read.}
        uncertain: {type: boolean, description: The question has widened to whole assets.}
    Definition:
      type: object
      description: How a feature or a metric is worked out. A reader gets only the id and the version.
      required: [id]
      properties:
        id: {type: string}
        version: {type: string}
        text: {type: string}
        from: {type: array, items: {type: string}}
        columns: {type: object, additionalProperties: {type: object}}
    Period:
      allOf:
        - $ref: "#/components/schemas/Definition"
        - {type: object, required: [source, since], properties: {since: {type: string, format: date-time}, until: {type: string, format: date-time}}}
    Training:
      type: object
      description: Which definition of an asset is behind a model.
      required: [model, asset, definition, basis]
      properties:
        definition: {oneOf: [{$ref: "#/components/schemas/Definition"}, {type: "null"}]}
        basis: {type: string, description: "How that is known, or why it is not."}
        now: {$ref: "#/components/schemas/Period"}
    Graph:
      type: object
      required: [nodes, edges, truncated]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        edges: {type: array, items: {$ref: "#/components/schemas/Edge"}}
        truncated: {type: boolean}
        past_skipped: {type: boolean, description: Edges that jobs no longer have were left out. The parameter since follows them.}
        incomplete: {type: boolean, description: Some ingested facts cannot be read.}
        unknown_env: {type: boolean, description: Nothing is stated to be in the environment that was asked for.}
        counts: {type: object, additionalProperties: {type: integer}}
        owners: {type: array, items: {type: string}}
        consumers:
          type: array
          description: What depends on the column that was asked about.
          items:
            type: object
            required: [kind, namespace, name, columns, owners, uncertain]
            properties: {columns: {type: array, items: {type: string}}, owners: {type: array, items: {type: string}}, uncertain: {type: boolean}}
        trained_on: {type: array, items: {$ref: "#/components/schemas/Training"}}
        gate: {type: object, required: [passed, rules], description: Only in an audit that was given a rule.}
        loops: {type: array, items: {type: object, required: [made_by, predictions, trained]}}
        notes: {type: array, items: {type: string}, description: Where a walk from a row widened or ended.}
    Path:
      allOf:
        - $ref: "#/components/schemas/Graph"
        - {type: object, required: [found, reversed], properties: {found: {type: boolean}, reversed: {type: boolean}}}
    Description:
      allOf:
        - $ref: "#/components/schemas/Node"
        - type: object
          required: [facets, schema_changes, inputs, outputs, columns, versions, runs, total, truncated]
          properties:
            facets: {type: object}
            withheld: {type: boolean, description: "SQL, definitions or the text of an error were left out."}
            declarations: {type: array, items: {type: object, required: [source]}}
            definitions: {type: array, items: {$ref: "#/components/schemas/Period"}}
            trained_on: {type: array, items: {$ref: "#/components/schemas/Training"}}
            schema_changes: {type: array}
            inputs: {type: array, items: {$ref: "#/components/schemas/Node"}}
            outputs: {type: array, items: {$ref: "#/components/schemas/Node"}}
            columns: {type: array, items: {$ref: "#/components/schemas/Node"}}
            versions: {type: array, items: {$ref: "#/components/schemas/Node"}}
            runs: {type: array, items: {$ref: "#/components/schemas/Node"}}
            total: {type: integer}
            incomplete: {type: boolean, description: Some ingested facts cannot be read.}
            truncated: {type: boolean}
    Checkup:
      type: object
      required: [findings, totals, truncated, counts]
      properties:
        findings:
          type: array
          items:
            type: object
            required: [rule, nodes, problem, remedy]
            properties:
              rule: {type: string}
              nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
              problem: {type: string}
              remedy: {type: string}
        totals: {type: object, additionalProperties: {type: integer}}
        incomplete: {type: boolean, description: Some ingested facts cannot be read.}
        truncated: {type: boolean}
        counts: {type: object, additionalProperties: {type: integer}}
    Version:
      type: object
      required: [dataset, version, snapshot, kind, parents, message, author, time, run, files, bytes, tags, branches, expired, redacted]
      properties:
        dataset: {type: string}
        version: {type: string}
        snapshot: {type: string}
        kind: {type: string}
        key: {type: array, items: {type: string}}
        parents: {type: array, items: {type: string}}
        message: {type: string, description: Empty for a reader.}
        author: {type: string, description: Empty for a reader.}
        time: {type: string, format: date-time}
        run: {type: [string, "null"]}
        files: {type: integer}
        bytes: {type: integer}
        tags: {type: array, items: {type: string}}
        branches: {type: array, items: {type: string}}
        standing: {enum: [failed, replay]}
        expired: {type: boolean}
        redacted: {type: boolean}
        origin: {type: string}
    File:
      type: object
      required: [path, type, id, size, files]
      properties:
        path: {type: string}
        path_base64: {type: string, description: Set if the path is not UTF-8.}
        type: {type: string}
        id: {type: string}
        size: {type: integer}
        files: {type: integer}
        target: {type: string, description: "Where a link leads. A reader does not get it."}
        erasure: {enum: [erased, redacted]}
    Target:
      allOf:
        - $ref: "#/components/schemas/Version"
        - {type: object, properties: {file: {$ref: "#/components/schemas/File"}}}
    Datasets:
      type: object
      required: [datasets, more]
      properties:
        datasets:
          type: array
          items:
            anyOf:
              - $ref: "#/components/schemas/Version"
              - {type: object, required: [dataset, version, diverged], properties: {version: {type: "null"}}}
        more: {type: boolean}
    History:
      type: object
      required: [dataset, versions, more]
      properties: {versions: {type: array, items: {$ref: "#/components/schemas/Version"}}, more: {type: boolean}}
    Origin:
      type: object
      required: [content, holders, more]
      properties:
        holders: {type: array, items: {anyOf: [{$ref: "#/components/schemas/Target"}, {type: object, required: [run], maxProperties: 1}]}}
    Files:
      type: object
      required: [dataset, version, expired, folder, files, more]
      properties:
        folder: {type: boolean, description: "If it is false, the ref names the one file that is listed."}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
        next: {type: string, description: "The cursor of the next page, if there is one."}
    Changes:
      type: object
      required: [added, removed, modified, renamed, totals, more]
      properties:
        added: {type: array, items: {type: string}}
        removed: {type: array, items: {type: string}}
        modified: {type: array, items: {type: string}}
        renamed: {type: array, items: {type: object, required: [from, to]}}
        totals: {type: object, additionalProperties: {type: integer}}
    Preview:
      type: object
      required: [columns, rows, more, notes]
      properties:
        columns: {type: array, items: {type: string}}
        rows: {type: array, items: {type: array, items: {type: [string, "null"]}}}
        notes: {type: array, items: {type: string}, description: What was guessed or left out in reading it.}
    Profile:
      type: object
      required: [rows, files, columns]
      properties: {columns: {type: array, items: {type: object, required: [name, type, nulls, distinct, top, estimated]}}}
    RowChanges:
      type: object
      required: [key, rows, columns, distributions, duplicates, samples]
      properties: {rows: {type: object, required: [old, new, added, removed, changed, unchanged]}}
    Run:
      type: object
      description: A reader gets only the properties that are named here.
      required: [run, job, status, started, exit_code, inputs, outputs]
      properties:
        run: {type: string}
        job: {type: string}
        status: {type: string}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        exit_code: {type: [integer, "null"]}
        inputs: {type: array, items: {type: object, required: [dataset, version]}}
        outputs: {type: array, items: {type: object, required: [dataset, version]}}
        replays: {type: string}
        verdict: {type: string}
        repeats: {type: array, items: {$ref: "#/components/schemas/Run"}}
        withheld: {type: boolean}
    Runs:
      type: object
      required: [runs, more]
      properties: {runs: {type: array, items: {$ref: "#/components/schemas/Run"}}, more: {type: boolean}}
    Log:
      type: object
      required: [run, log, base64, skipped]
      properties: {base64: {type: string}, skipped: {type: integer, description: The bytes before those that are given.}}
    Comparison:
      type: object
      required: [a, b, metric_changes, causes, warnings]
      properties: {causes: {type: array, items: {type: object, required: [factor, name, was, now, columns, details]}}}
    Access:
      type: object
      required: [withheld]
      properties:
        withheld: {type: boolean, description: The token may only read.}
        remote: {type: string, description: "The URL of the store, if it is no workspace's. A reader does not get it."}
