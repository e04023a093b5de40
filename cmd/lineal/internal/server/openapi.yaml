openapi: 3.1.0
info:
  title: lineal
  version: "1"
  description: >-
    Takes OpenLineage events, and answers questions about the graph. A server that has a token needs one for every route
    under /api/v1 but this file, and for /metrics. The token that may only read sees no SQL, commands, logs or messages.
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
          content: {application/json: {schema: {type: object, required: [accepted, assumed, rejected]}}}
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
    kind: {name: kind, in: query, schema: {type: string}, description: "List only these kinds, separated by commas."}
    count: {name: count, in: query, schema: {type: boolean}, description: "Give only the totals by kind."}
    row: {name: row, in: query, schema: {type: string}, description: "Follow the row that has this key. It needs the token that may write."}
    key: {name: key, in: query, schema: {type: string}, description: "Look for the row in this column."}
    prediction: {name: prediction, in: query, schema: {type: string}, description: "An id to audit, in place of a node. It needs the token that may write."}
    rule: {name: rule, in: query, schema: {type: string}, description: "Apply only these rules, separated by commas."}
    stale: {name: stale, in: query, schema: {type: string}, description: "How long a job may be silent, such as 2d."}
  responses:
    Error:
      description: >-
        400 for a bad event or parameter, 401 for a missing or wrong token, 403 for a reader's write or a foreign Host or
        Origin, 404 for an unknown name, 413 for a body that is too large, 415 for an unknown encoding.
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
            withheld: {type: boolean, description: SQL or the text of an error was left out.}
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
