openapi: 3.0.3
info:
  title: Reel
  version: "1"
  description: >
    x-role is the least role that an operation needs: in the path's scope, or else in any scope, and then
    the reply keeps to the scopes where the caller has it. "*" means for the whole appliance.
    "link" operations also admit a signed link and, with --public-read, anyone.
security:
  - bearer: []
  - basic: []
  - session: []
paths:
  /ishealthy:
    get:
      summary: Say that the process is alive
      security: []
      responses:
        "200": {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      summary: Prometheus metrics
      x-role: "viewer *"
      responses:
        "200": {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/openapi.yaml:
    get:
      summary: This description
      security: []
      responses:
        "200": {description: OK, content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/session:
    post:
      summary: Sign in, and get the cookie
      security: []
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Credentials"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      summary: Say who the caller is
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Sign out
      x-role: "viewer"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/session/password:
    put:
      summary: Change one's own password, which ends one's other sessions
      x-role: "viewer"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PasswordChange"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tickets:
    post:
      summary: Make a link that signs a browser in as the caller
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sign-in:
    get:
      summary: Trade a ticket for the cookie
      security: []
      parameters: [{$ref: "#/components/parameters/ticket"}]
      responses:
        "303": {description: To the front page}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/status:
    get:
      summary: The state of the server, its store and its disk
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes:
    get:
      summary: List scopes
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/apply:
    post:
      summary: Create or replace all the resources, or none
      x-role: "operator"
      parameters: [{$ref: "#/components/parameters/onlyScope"}, {$ref: "#/components/parameters/dryRun"}, {$ref: "#/components/parameters/fileName"}]
      requestBody: {$ref: "#/components/requestBodies/Manifests"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Result"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/audit:
    get:
      summary: The audit trail, newest first
      x-role: "admin"
      parameters: [{$ref: "#/components/parameters/onlyScope"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/users:
    get:
      summary: List users
      x-role: "admin"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Account"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/users/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      summary: Create a user, or change password or roles
      x-role: "admin"
      parameters: [{$ref: "#/components/parameters/mustBeNew"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete a user
      x-role: "admin"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens:
    get:
      summary: List tokens
      x-role: "admin"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Account"}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      summary: Make a token
      x-role: "admin"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    delete:
      summary: Revoke a token
      x-role: "admin"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/cameras:
    get:
      summary: List the cameras of every scope
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/cameras:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List cameras
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/cameras/{name}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    get:
      summary: Get a camera, with its passwords masked
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Resource"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      summary: Create or replace a camera
      x-role: "operator"
      parameters: [{$ref: "#/components/parameters/mustBeNew"}, {$ref: "#/components/parameters/dryRun"}]
      requestBody: {$ref: "#/components/requestBodies/Manifest"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete a camera, and keep its video
      x-role: "operator"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/cameras/{name}/start:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    post:
      summary: Start a camera
      x-role: "operator"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/cameras/{name}/stop:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    post:
      summary: Stop a camera
      x-role: "operator"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/cameras/{name}/logs:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    get:
      summary: A camera's latest log lines
      x-role: "operator"
      parameters: [{$ref: "#/components/parameters/after"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/LogLine"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/pipelines:
    get:
      summary: List the pipelines of every scope
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/pipelines:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List pipelines
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/pipelines/{name}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    get:
      summary: Get a pipeline, with its passwords masked
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Resource"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      summary: Create or replace a pipeline
      x-role: "admin *"
      parameters: [{$ref: "#/components/parameters/mustBeNew"}, {$ref: "#/components/parameters/dryRun"}]
      requestBody: {$ref: "#/components/requestBodies/Manifest"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete a pipeline, and keep its video
      x-role: "admin *"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/pipelines/{name}/start:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    post:
      summary: Start a pipeline
      x-role: "admin *"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Start"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/pipelines/{name}/stop:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    post:
      summary: Stop a pipeline
      x-role: "admin *"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/pipelines/{name}/logs:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    get:
      summary: A pipeline's latest log lines
      x-role: "operator"
      parameters: [{$ref: "#/components/parameters/after"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/LogLine"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/secrets:
    get:
      summary: List the secrets of every scope
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/secrets:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List secrets
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/secrets/{name}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    get:
      summary: Get a secret, with its passwords masked
      x-role: "operator"
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Resource"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      summary: Create or replace a secret
      x-role: "operator"
      parameters: [{$ref: "#/components/parameters/mustBeNew"}, {$ref: "#/components/parameters/dryRun"}]
      requestBody: {$ref: "#/components/requestBodies/Manifest"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete a secret that is not in use
      x-role: "operator"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/probe:
    parameters: [{$ref: "#/components/parameters/scope"}]
    post:
      summary: Try a camera's manifest without storing it
      x-role: "operator"
      requestBody: {$ref: "#/components/requestBodies/Manifest"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Probe"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/streams:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List recordings
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Stream"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/streams/{stream}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    delete:
      summary: Delete a recording that is not being written
      x-role: "admin"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/streams/{stream}/links:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    post:
      summary: Sign a link
      x-role: "viewer"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/LinkRequest"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/streams/{stream}/timeline:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: A recording's gaps
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/begin"}, {$ref: "#/components/parameters/end"}, {$ref: "#/components/parameters/steps"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/streams/{stream}/preview.mp4:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: The key frame nearest to a time
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/at"}]
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/clips:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List clips
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, properties: {clips: {type: array, items: {$ref: "#/components/schemas/Clip"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      summary: Keep a range as a clip
      x-role: "operator"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Clip"}}}}
      responses:
        "201": {description: Created, content: {application/json: {schema: {$ref: "#/components/schemas/Clip"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/clips/{name}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    delete:
      summary: Delete a clip
      x-role: "operator"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/event.schema.json:
    get:
      summary: The JSON Schema of stored detection events
      security: []
      responses:
        "200": {description: OK, content: {application/schema+json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/events:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: Search for objects, the latest to appear first
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters:
        - {$ref: "#/components/parameters/camera"}
        - {$ref: "#/components/parameters/eventStream"}
        - {$ref: "#/components/parameters/begin"}
        - {$ref: "#/components/parameters/end"}
        - {$ref: "#/components/parameters/class"}
        - {$ref: "#/components/parameters/confidence"}
        - {$ref: "#/components/parameters/region"}
        - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 10000}}
        - {name: after, in: query, description: The next of the page before., schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Sightings"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/events/counts:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: Count distinct objects in windows of time
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters:
        - {$ref: "#/components/parameters/camera"}
        - {$ref: "#/components/parameters/eventStream"}
        - {$ref: "#/components/parameters/begin"}
        - {$ref: "#/components/parameters/end"}
        - {$ref: "#/components/parameters/class"}
        - {$ref: "#/components/parameters/confidence"}
        - {$ref: "#/components/parameters/region"}
        - {name: window, in: query, description: "Such as 30s, 15m or 24h. Without it there is one window.", schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Counts"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/events/detections:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: Every box in a stretch of time, at most 50,000
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters:
        - {$ref: "#/components/parameters/camera"}
        - {$ref: "#/components/parameters/eventStream"}
        - {$ref: "#/components/parameters/begin"}
        - {$ref: "#/components/parameters/end"}
        - {$ref: "#/components/parameters/class"}
        - {$ref: "#/components/parameters/confidence"}
        - {$ref: "#/components/parameters/region"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Detections"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/events/live:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: Detections as they are stored
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters:
        - {$ref: "#/components/parameters/camera"}
        - {$ref: "#/components/parameters/eventStream"}
        - {$ref: "#/components/parameters/begin"}
        - {$ref: "#/components/parameters/end"}
        - {$ref: "#/components/parameters/class"}
        - {$ref: "#/components/parameters/confidence"}
        - {$ref: "#/components/parameters/region"}
      responses:
        "200": {description: Each message is a Detection., content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/webhooks:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List standing queries
      x-role: "admin"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Webhook"}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/scopes/{scope}/webhooks/{name}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/name"}]
    put:
      summary: Post each new object that matches a query to a URL
      x-role: "admin"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/WebhookRequest"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete a standing query
      x-role: "admin"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/recordings:
    get:
      summary: List what the caller may watch
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/frames:
    get:
      summary: Frames for the web player
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "101": {description: A WebSocket}
        default: {$ref: "#/components/responses/Problem"}
  /scopes:
    get:
      summary: List the scopes in the store
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      summary: List recordings by name
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /static/gap-5s.mp4:
    get:
      summary: Five seconds of blue
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/m3u8:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: The HLS playlist of a range
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/begin"}, {$ref: "#/components/parameters/end"}]
      responses:
        "200": {description: OK, content: {application/x-mpegURL: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/live.m3u8:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: The live, low-latency playlist
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {application/x-mpegURL: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/media:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: The payloads between two offsets
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/beginOffset"}, {$ref: "#/components/parameters/endOffset"}]
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/media/{file}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/file"}]
    get:
      summary: A segment, as a playlist names it
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/part/{file}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/file"}]
    get:
      summary: A part of a live segment, as a playlist names it
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/init/{file}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/file"}]
    get:
      summary: An init segment, as a playlist names it
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/gap/{file}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/file"}]
    get:
      summary: The blue of an outage, as a playlist names it
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/gap-init/{file}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/file"}]
    get:
      summary: Its init segment, as a playlist names it
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
  /scopes/{scope}/streams/{stream}/export.mp4:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/stream"}]
    get:
      summary: A range as one MP4 file
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/begin"}, {$ref: "#/components/parameters/end"}, {$ref: "#/components/parameters/format"}, {name: from, in: query, description: Set by the Link to the next file, schema: {type: integer}}]
      responses:
        "200": {description: OK, content: {video/mp4: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Problem"}
    head:
      summary: That file's length
      security: [{bearer: []}, {basic: []}, {session: []}, {link: []}]
      x-role: "viewer"
      parameters: [{$ref: "#/components/parameters/begin"}, {$ref: "#/components/parameters/end"}]
      responses:
        "200": {description: OK}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "A user's name and password, or any name and a token."}
    session: {type: apiKey, in: cookie, name: reel-ID, description: Set by signing in. ID differs between appliances.}
    link: {type: apiKey, in: query, name: link}
  parameters:
    scope: {name: scope, in: path, required: true, schema: {type: string}}
    stream: {name: stream, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    file: {name: file, in: path, required: true, schema: {type: string}}
    onlyScope: {name: scope, in: query, schema: {type: string}}
    dryRun: {name: dryRun, in: query, description: Check and change nothing., schema: {type: boolean}}
    fileName: {name: file, in: query, description: What errors call the body., schema: {type: string}}
    mustBeNew: {name: If-None-Match, in: header, description: Refuses to replace., schema: {type: string, enum: ["*"]}}
    ticket: {name: ticket, in: query, required: true, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, default: 200, maximum: 100000}}
    after: {name: after, in: query, description: The number of the last line seen., schema: {type: integer}}
    begin: {name: begin, in: query, schema: {type: string, format: date-time}}
    end: {name: end, in: query, schema: {type: string, format: date-time}}
    at: {name: at, in: query, schema: {type: string, format: date-time}}
    steps: {name: steps, in: query, description: Gaps within one step of the range are joined., schema: {type: integer}}
    format: {name: format, in: query, schema: {type: string, enum: [mp4, fmp4]}}
    beginOffset: {name: begin, in: query, required: true, schema: {type: integer}}
    endOffset: {name: end, in: query, required: true, schema: {type: integer}}
    camera: {name: camera, in: query, description: "A recording's name, or a sensor's id. A link must name its own.", schema: {type: array, items: {type: string}}}
    eventStream: {name: stream, in: query, description: Only these event streams., schema: {type: array, items: {type: string}}}
    class: {name: class, in: query, schema: {type: array, items: {type: string}}}
    confidence: {name: confidence, in: query, description: The least., schema: {type: number, minimum: 0, maximum: 1}}
    region: {name: region, in: query, description: "left,top,right,bottom of what a box must touch: fractions of the frame if none is over 1, else pixels.", schema: {type: string}}
  requestBodies:
    Manifest:
      required: true
      content:
        application/json: {schema: {$ref: "#/components/schemas/Resource"}}
        application/yaml: {schema: {$ref: "#/components/schemas/Resource"}}
    Manifests:
      required: true
      content:
        application/yaml: {schema: {type: string, description: Any number of documents.}}
        application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}}
        multipart/form-data: {schema: {type: object, description: Each field is a file., additionalProperties: {type: string}}}
  responses:
    Problem:
      description: An error, in words that are fit to show.
      content: {application/json: {schema: {type: object, properties: {error: {type: string}}}}}
  schemas:
    Roles:
      type: object
      description: By scope, or "*" for the whole appliance.
      additionalProperties: {type: string, enum: [viewer, operator, admin]}
    Account:
      type: object
      properties:
        kind: {type: string}
        name: {type: string}
        roles: {$ref: "#/components/schemas/Roles"}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
    Credentials:
      type: object
      description: A token goes in password, with no name.
      properties:
        name: {type: string}
        password: {type: string}
    PasswordChange:
      type: object
      properties:
        current: {type: string}
        new: {type: string}
    User:
      type: object
      description: For a user who exists, what is left out stays as it is.
      properties:
        password: {type: string}
        roles: {$ref: "#/components/schemas/Roles"}
    Token:
      type: object
      description: Only the reply has token.
      properties:
        name: {type: string}
        roles: {$ref: "#/components/schemas/Roles"}
        expires: {type: string, format: date-time}
        token: {type: string}
    Ticket:
      type: object
      properties:
        url: {type: string}
        expires: {type: string, format: date-time}
    Status:
      type: object
      properties:
        role: {type: string, enum: [starting, active, standby, unconfirmed]}
        node: {type: string, description: The node that answers.}
        nodes: {type: array, description: For operators of the whole appliance., items: {type: object, properties: {name: {type: string}, state: {type: string, enum: [up, leaving, down]}, leader: {type: boolean}, started: {type: string, format: date-time}, cameras: {type: integer}, maxCameras: {type: integer}, pipelines: {type: integer}, clockOffsetSeconds: {type: number}, problem: {type: string}}}}
        problems: {type: array, items: {type: string}}
        disk: {$ref: "#/components/schemas/Disk"}
    Disk:
      type: object
      description: daysUntilFull is absent if retention will stop the growth first.
      properties:
        totalBytes: {type: integer}
        freeBytes: {type: integer}
        floorBytes: {type: integer}
        bytesPerDay: {type: integer}
        daysUntilFull: {type: number}
        overwrite: {type: boolean}
    AuditEntry:
      type: object
      properties:
        time: {type: string, format: date-time}
        actor: {type: string}
        address: {type: string}
        action: {type: string}
        scope: {type: string}
        target: {type: string}
        detail: {type: string}
    Result:
      type: object
      properties:
        kind: {type: string, enum: [CameraRecorderPipeline, GStreamerPipeline, Secret]}
        scope: {type: string}
        name: {type: string}
        outcome: {type: string, enum: [created, configured, unchanged]}
        warnings: {type: array, items: {type: string}}
    Resource:
      type: object
      description: A manifest. A password comes back as xxxxx, which when sent keeps the stored one.
      properties:
        apiVersion: {type: string}
        kind: {type: string, enum: [CameraRecorderPipeline, GStreamerPipeline, Secret]}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/Spec"}
        type: {type: string}
        data: {type: object, additionalProperties: {type: string}}
        stringData: {type: object, additionalProperties: {type: string}}
        status: {$ref: "#/components/schemas/ResourceStatus"}
    Metadata:
      type: object
      properties:
        name: {type: string}
        namespace: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
    Spec:
      type: object
      properties:
        camera: {$ref: "#/components/schemas/Camera"}
        pravega: {$ref: "#/components/schemas/Pravega"}
        state: {type: string, enum: [Running, Stopped]}
        env: {type: array, items: {$ref: "#/components/schemas/Variable"}}
        arguments: {type: object, additionalProperties: {type: string}}
        livenessProbe: {$ref: "#/components/schemas/LivenessProbe"}
        restartPolicy: {type: string, enum: [Always, OnFailure]}
        image: {type: string}
        pullPolicy: {type: string}
        replicas: {type: integer}
        resources: {type: object}
    Camera:
      type: object
      properties:
        url: {type: string}
        address: {type: string}
        port: {type: string}
        path: {type: string}
        subPath: {type: string}
        secret: {type: string}
        audio: {type: boolean}
    Pravega:
      type: object
      properties:
        stream: {type: string}
        retentionPolicy: {$ref: "#/components/schemas/RetentionPolicy"}
    RetentionPolicy:
      type: object
      properties:
        retentionPolicyType: {type: string, enum: [none, days, bytes, daysAndBytes]}
        retentionDays: {type: number}
        retentionBytes: {type: integer}
    Variable:
      type: object
      properties:
        name: {type: string}
        value: {type: string}
        valueFrom: {type: object}
    LivenessProbe:
      type: object
      properties:
        enabled: {type: boolean}
        port: {type: integer}
        initialDelaySeconds: {type: number}
        periodSeconds: {type: number}
        timeoutSeconds: {type: number}
        failureThreshold: {type: integer}
    ResourceStatus:
      type: object
      properties:
        state: {type: string}
        node: {type: string, description: The node that runs it.}
        reason: {type: string}
        since: {type: string, format: date-time}
        recordings: {type: array, items: {$ref: "#/components/schemas/RecordingStatus"}}
        process: {$ref: "#/components/schemas/Process"}
        usedBy: {type: array, items: {$ref: "#/components/schemas/ResourceID"}}
        parameters: {type: array, items: {type: string}}
    ResourceID:
      type: object
      properties:
        kind: {type: string, enum: [CameraRecorderPipeline, GStreamerPipeline, Secret]}
        scope: {type: string}
        name: {type: string}
    Process:
      type: object
      properties:
        pid: {type: integer}
        restarts: {type: integer}
    RecordingStatus:
      type: object
      properties:
        state: {type: string}
        reason: {type: string}
        since: {type: string, format: date-time}
        warnings: {type: array, items: {type: string}}
        stream: {type: string}
        codec: {type: string}
        width: {type: integer}
        height: {type: integer}
        audio: {type: string}
        bitsPerSecond: {type: integer}
        cameraClockOffsetSeconds: {type: number}
        lastFrame: {type: string, format: date-time}
        lastStored: {type: string, format: date-time}
        frames: {type: integer}
        bytes: {type: integer}
        lost: {type: object}
        connections: {type: integer}
        bufferedBytes: {type: integer}
    Start:
      type: object
      properties:
        arguments: {type: object, additionalProperties: {type: string}}
    LogLine:
      type: object
      properties:
        number: {type: integer}
        time: {type: string, format: date-time}
        text: {type: string}
    Probe:
      type: object
      description: error says why the camera cannot be recorded, if it cannot.
      properties:
        error: {type: string}
        camera: {type: string}
        server: {type: string}
        tracks: {type: array, items: {type: string}}
        codec: {type: string}
        width: {type: integer}
        height: {type: integer}
        framesPerSecond: {type: number}
        bitsPerSecond: {type: integer}
        keyFrameIntervalSeconds: {type: number}
        bFrames: {type: boolean}
        cameraClockOffsetSeconds: {type: number}
        warnings: {type: array, items: {type: string}}
    Stream:
      type: object
      properties:
        scope: {type: string}
        stream: {type: string}
        begin: {type: string, format: date-time}
        end: {type: string, format: date-time}
        bytes: {type: integer}
        recording: {type: boolean}
        sealed: {type: boolean}
        error: {type: string}
    LinkRequest:
      type: object
      description: A bound that is left out is open. The link expires after a day by default.
      properties:
        begin: {type: string, format: date-time}
        end: {type: string, format: date-time}
        expires: {type: string, format: date-time}
    Link:
      type: object
      properties:
        url: {type: string}
        query: {type: string}
        expires: {type: string, format: date-time}
    Box:
      type: object
      description: Pixels from the top left corner.
      properties:
        left: {type: number}
        top: {type: number}
        right: {type: number}
        bottom: {type: number}
    Frame:
      type: object
      description: The size of the picture that a box lies in. Where it is absent, the recording's.
      properties:
        width: {type: integer}
        height: {type: integer}
    Detection:
      type: object
      properties:
        camera: {type: string}
        stream: {type: string, description: The event stream.}
        time: {type: string, format: date-time}
        object: {type: string, description: The tracker's id. Absent if it is not tracked.}
        class: {type: string}
        confidence: {type: number}
        kind: {type: string, enum: [entry, moving, stopped, parked, leaving, exit]}
        box: {$ref: "#/components/schemas/Box"}
        frame: {$ref: "#/components/schemas/Frame"}
        until: {type: string, format: date-time, description: When a still object's stay ends. Not in the live feed.}
    Sighting:
      type: object
      description: One object for as long as it matched, with its most confident detection.
      properties:
        begin: {type: string, format: date-time}
        end: {type: string, format: date-time}
        events: {type: integer}
        camera: {type: string}
        stream: {type: string, description: The event stream.}
        time: {type: string, format: date-time}
        object: {type: string, description: The tracker's id. Absent if it is not tracked.}
        class: {type: string}
        confidence: {type: number}
        kind: {type: string, enum: [entry, moving, stopped, parked, leaving, exit]}
        box: {$ref: "#/components/schemas/Box"}
        frame: {$ref: "#/components/schemas/Frame"}
    Sightings:
      type: object
      properties:
        sightings: {type: array, items: {$ref: "#/components/schemas/Sighting"}}
        next: {type: string}
        sources: {type: integer, description: The event streams that concern the cameras.}
        malformed: {type: integer, description: The events in the streams looked at that were skipped.}
        indexing: {type: boolean, description: "The answer is incomplete, as an index has yet to catch up."}
        problems: {type: array, items: {type: string}}
    Detections:
      type: object
      properties:
        detections: {type: array, items: {$ref: "#/components/schemas/Detection"}}
        sources: {type: integer, description: The event streams that concern the cameras.}
        malformed: {type: integer, description: The events in the streams looked at that were skipped.}
        indexing: {type: boolean, description: "The answer is incomplete, as an index has yet to catch up."}
        problems: {type: array, items: {type: string}}
    Count:
      type: object
      properties:
        begin: {type: string, format: date-time}
        end: {type: string, format: date-time}
        objects: {type: integer}
        classes: {type: object, additionalProperties: {type: integer}}
    Counts:
      type: object
      description: Empty windows are left out.
      properties:
        windows: {type: array, items: {$ref: "#/components/schemas/Count"}}
        sources: {type: integer, description: The event streams that concern the cameras.}
        malformed: {type: integer, description: The events in the streams looked at that were skipped.}
        indexing: {type: boolean, description: "The answer is incomplete, as an index has yet to catch up."}
        problems: {type: array, items: {type: string}}
    WebhookRequest:
      type: object
      properties:
        url: {type: string}
        query: {type: string, description: "The parameters of a search, as in class=person&camera=gate."}
    Webhook:
      type: object
      properties:
        name: {type: string}
        host: {type: string, description: The rest of the URL may be a secret.}
        query: {type: string}
        created: {type: string, format: date-time}
    Clip:
      type: object
      description: A request leaves out bytes and recording.
      properties:
        name: {type: string}
        stream: {type: string}
        begin: {type: string, format: date-time}
        end: {type: string, format: date-time}
        bytes: {type: integer}
        recording: {type: string}
