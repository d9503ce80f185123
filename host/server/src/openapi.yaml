openapi: 3.0.3
info:
  title: Gabion
  version: '1'
  description: >-
    Plans and applies uploaded factories. A token belongs to one tenant, and whatever belongs to another
    answers 404. Within /v1, routes, fields, event kinds and error codes are only ever added.
security:
  - token: []
paths:
  /v1/bundles:
    post:
      operationId: uploadBundle
      summary: Upload a factory's sources, assets, components and stack files
      description: Needs the scope `plan`. The same bytes give the same digest, so a repeat is harmless.
      requestBody:
        required: true
        description: A tar archive, gzipped or not, of files and directories with relative paths.
        content:
          application/x-tar:
            schema: { type: string, format: binary }
      responses:
        '201':
          description: The bundle is stored.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Bundle' }
          links:
            read: { operationId: getBundle, parameters: { digest: '$response.body#/digest' } }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '403': { $ref: '#/components/responses/Problem' }
        '408': { $ref: '#/components/responses/Problem' }
        '413': { $ref: '#/components/responses/Problem' }
        '422': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/bundles/{digest}:
    get:
      operationId: getBundle
      summary: Whether a bundle is stored
      parameters:
        - { name: digest, in: path, required: true, schema: { $ref: '#/components/schemas/Digest' } }
      responses:
        '200':
          description: It is.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Bundle' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/stacks/{factory}/{stack}/plans:
    post:
      operationId: createPlan
      summary: Start a plan
      description: Needs the scope `plan`. The run's id is the plan's id too.
      parameters:
        - $ref: '#/components/parameters/Factory'
        - $ref: '#/components/parameters/Stack'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/PlanRequest' }
      responses:
        '202': { $ref: '#/components/responses/Accepted' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '403': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '408': { $ref: '#/components/responses/Problem' }
        '409': { $ref: '#/components/responses/Problem' }
        '413': { $ref: '#/components/responses/Problem' }
        '429': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/stacks/{factory}/{stack}/outputs:
    get:
      operationId: getOutputs
      summary: The outputs of the last apply, as `gabion output` prints them
      parameters:
        - $ref: '#/components/parameters/Factory'
        - $ref: '#/components/parameters/Stack'
        - { name: name, in: query, description: Only this output., schema: { type: string } }
        - name: select
          in: query
          description: Only the value at this path, such as `a.0.b`. May be repeated.
          schema: { type: array, items: { type: string } }
        - name: format
          in: query
          schema: { type: string, enum: [json, text, yaml, raw], default: json }
        - name: reveal
          in: query
          description: Give sensitive values too. Needs the scope `apply`.
          schema: { type: boolean, default: false }
      responses:
        '200':
          description: With no `select`, the JSON is the command's whole result. With it, the bare value.
          headers:
            Gabion-State-Rev:
              description: The revision that they are from. It is absent when the stack has no state.
              schema: { type: string }
          content:
            application/json: { schema: {} }
            application/yaml: { schema: {} }
            text/plain: { schema: { type: string } }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '403': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '409': { $ref: '#/components/responses/Problem' }
        '422': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/plans/{id}:
    get:
      operationId: getPlan
      summary: Read a plan, with its secrets masked
      description: Answers 409 unless the plan's run has succeeded.
      parameters:
        - $ref: '#/components/parameters/Id'
        - name: format
          in: query
          description: >-
            `json` is what `gabion show --format json` prints, `summary` what `gabion plan --format json`
            does, and `text` what `gabion plan` does.
          schema: { type: string, enum: [json, summary, text], default: json }
        - { name: ascii, in: query, schema: { type: boolean, default: false } }
        - { name: colour, in: query, schema: { type: boolean, default: false } }
      responses:
        '200':
          description: The plan.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Plan' }
            text/plain: { schema: { type: string } }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '409': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/plans/{id}/apply:
    post:
      operationId: applyPlan
      summary: Start the apply of a plan
      description: >-
        Needs the scope `apply`. Answers 409 unless the plan's run has succeeded. The apply itself fails if
        state has changed since.
      parameters:
        - $ref: '#/components/parameters/Id'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json:
            schema: { $ref: '#/components/schemas/ApplyRequest' }
      responses:
        '202': { $ref: '#/components/responses/Accepted' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '403': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '408': { $ref: '#/components/responses/Problem' }
        '409': { $ref: '#/components/responses/Problem' }
        '413': { $ref: '#/components/responses/Problem' }
        '429': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/runs:
    get:
      operationId: listRuns
      summary: The tenant's runs, newest first
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200': { $ref: '#/components/responses/Page' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/audit:
    get:
      operationId: listApplies
      summary: Who applied what, newest first
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200': { $ref: '#/components/responses/Page' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/runs/{id}:
    get:
      operationId: getRun
      summary: One run
      parameters:
        - $ref: '#/components/parameters/Id'
      responses:
        '200':
          description: The run.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Run' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/runs/{id}/events:
    get:
      operationId: followRun
      summary: A run's events, from its start and as they happen
      description: >-
        Server-sent events. Each has a number from 1 as its `id`, its kind as its `event`, and an `Event` as
        its `data`. The last is `end`: it has the next number, its `data` is the `Run`, and a client
        should close upon it. A stream that stops before that can be resumed.
      parameters:
        - $ref: '#/components/parameters/Id'
        - name: Last-Event-ID
          in: header
          description: Give only the events after this one.
          schema: { type: string, pattern: '^[0-9]{1,18}$' }
      responses:
        '200':
          description: The events.
          content:
            text/event-stream: {}
        '204':
          description: '`Last-Event-ID` is that of `end`, so there is nothing more.'
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '429': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/runs/{id}/cancel:
    post:
      operationId: cancelRun
      summary: Stop a run
      description: >-
        Needs the scope that starting the run did. An apply starts nothing more, and its running steps end.
        A run that has ended stays as it is.
      parameters:
        - $ref: '#/components/parameters/Id'
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                force: { type: boolean, description: End the running steps too. }
      responses:
        '202': { $ref: '#/components/responses/Accepted' }
        '400': { $ref: '#/components/responses/Problem' }
        '401': { $ref: '#/components/responses/Problem' }
        '403': { $ref: '#/components/responses/Problem' }
        '404': { $ref: '#/components/responses/Problem' }
        '408': { $ref: '#/components/responses/Problem' }
        '413': { $ref: '#/components/responses/Problem' }
        '503': { $ref: '#/components/responses/Problem' }
  /v1/openapi.json:
    get:
      operationId: getOpenApi
      summary: This document
      security: []
      responses:
        '200':
          description: This document.
          content:
            application/json: { schema: { type: object } }
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process answers
      security: []
      responses:
        '200': { $ref: '#/components/responses/Text' }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the store answers, and the server takes runs
      security: []
      responses:
        '200': { $ref: '#/components/responses/Text' }
        '503': { $ref: '#/components/responses/Problem' }
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus, which name no tenant
      security: []
      responses:
        '200':
          description: The metrics.
          content:
            application/openmetrics-text: { schema: { type: string } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    Factory: { name: factory, in: path, required: true, schema: { $ref: '#/components/schemas/Name' } }
    Stack: { name: stack, in: path, required: true, schema: { $ref: '#/components/schemas/Name' } }
    Id: { name: id, in: path, required: true, schema: { $ref: '#/components/schemas/RunId' } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat of the request, byte for byte, gives the same run. Another request with the same key answers 409.
      schema: { type: string, pattern: '^[!-~]{1,255}$' }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: { $ref: '#/components/schemas/RunId' }
  responses:
    Problem:
      description: What went wrong. A 429 or 503 has a `Retry-After` header.
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    Accepted:
      description: The run as it stands. `Location` has its path.
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Run' }
      links:
        run: { operationId: getRun, parameters: { id: '$response.body#/id' } }
        events: { operationId: followRun, parameters: { id: '$response.body#/id' } }
    Page:
      description: One page.
      content:
        application/json:
          schema:
            type: object
            required: [runs]
            properties:
              runs: { type: array, items: { $ref: '#/components/schemas/Run' } }
              next: { $ref: '#/components/schemas/RunId' }
    Text:
      description: It does.
      content:
        text/plain: { schema: { type: string } }
  schemas:
    Name: { type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$' }
    Digest: { type: string, pattern: '^sha256:[0-9a-f]{64}$' }
    RunId: { type: string, pattern: '^(plan|apply)-[0-9a-f]{28}$' }
    Parallelism: { type: integer, minimum: 1, maximum: 65535, description: The most provider calls at once. The policy may lower it. }
    Bundle:
      type: object
      required: [digest, size]
      properties:
        digest: { $ref: '#/components/schemas/Digest' }
        size: { type: integer, description: Of the bytes that were uploaded. }
    Style:
      type: object
      description: How the `text` of the run's events is drawn.
      additionalProperties: false
      properties:
        ascii: { type: boolean }
        colour: { type: boolean }
    PlanRequest:
      type: object
      description: A path, an address or an input that is wrong fails the run, not the request.
      required: [bundle]
      additionalProperties: false
      properties:
        bundle: { $ref: '#/components/schemas/Digest' }
        root: { type: string, description: The bundle's directory that holds factory.ub. By default its top. }
        stack-file: { type: string, description: From the root. Its name is the stack's with `.ub` after it. By default it lies in the root. }
        input-files:
          type: array
          description: As `--inputs`, for JSON and YAML.
          items:
            type: object
            required: [name, text]
            additionalProperties: false
            properties:
              name: { type: string }
              text: { type: string }
        inputs: { type: object, description: 'Values for inputs, over those of `input-files`.' }
        assignments: { type: array, items: { type: string }, description: 'As `--input`: each is NAME=VALUE.' }
        destroy: { type: boolean }
        targets: { type: array, items: { type: string } }
        excludes: { type: array, items: { type: string } }
        replace: { type: array, items: { type: string } }
        parallelism: { $ref: '#/components/schemas/Parallelism' }
        allow-version-mismatch: { type: boolean }
        lock-timeout-ms: { type: integer, minimum: 0, maximum: 4294967295, description: "Unless it is 0, the plan is made under the stack's lock, and waits this long for it. That needs the scope `apply`." }
        style: { $ref: '#/components/schemas/Style' }
    ApplyRequest:
      type: object
      additionalProperties: false
      properties:
        parallelism: { $ref: '#/components/schemas/Parallelism' }
        fail-fast: { type: boolean }
        lock-timeout-ms: { type: integer, minimum: 0, maximum: 4294967295, description: How long to wait for another run's lock. }
        style: { $ref: '#/components/schemas/Style' }
    Run:
      type: object
      required: [id, kind, status, factory, stack, bundle, actor, created-at]
      properties:
        id: { $ref: '#/components/schemas/RunId' }
        kind: { type: string, enum: [plan, apply] }
        status:
          type: string
          description: '`crashed` means that its process or its server died. The next plan finds out what it did.'
          enum: [queued, running, succeeded, failed, cancelled, crashed]
        factory: { $ref: '#/components/schemas/Name' }
        stack: { $ref: '#/components/schemas/Name' }
        bundle: { $ref: '#/components/schemas/Digest' }
        actor: { type: string, description: The name of the token that started it. }
        plan: { $ref: '#/components/schemas/RunId' }
        planned-by: { type: string, description: 'For an apply, the actor of its plan.' }
        cancelled-by: { type: string }
        created-at: { type: string, format: date-time }
        started-at: { type: string, format: date-time }
        finished-at: { type: string, format: date-time }
        has-changes: { type: boolean, description: Of the plan. }
        summary:
          type: object
          description: How many steps of the plan have each decision.
          additionalProperties: { type: integer }
        state-rev: { type: string, description: 'What a plan was made from, or an apply left.' }
        error:
          type: object
          description: Its first problem. The events have them all.
          required: [code, message]
          properties:
            code: { type: string }
            message: { type: string }
            hint: { type: string }
    Plan:
      type: object
      required: [kind, format-version, has-changes, summary, steps]
      properties:
        kind: { type: string, enum: [plan, plan-summary] }
        format-version: { type: integer }
        has-changes: { type: boolean }
        summary: { type: object, additionalProperties: { type: integer } }
        steps: { type: array, items: { type: object } }
    Event:
      type: object
      required: [kind, text]
      properties:
        kind:
          type: string
          description: >-
            `notice`, `warning` and `log` may come in any run, and `command-error` ends a plan that failed. An
            apply has `apply-start`, then `apply-event`s and `apply-output`s, and ends in `apply-result` or
            `apply-error`. A run that is cut off has no such ending.
        text: { type: string, description: What the command line prints for it. }
        detail: { type: object, description: What the command line prints for it with `--format json`. }
        steps: { type: integer, description: 'In `apply-start`, how many steps will call a provider.' }
    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        code: { type: string, description: 'Stable, such as `gabion.server.queue-full`.' }
        detail: { type: string }
        hint: { type: string, description: What to do next. }
