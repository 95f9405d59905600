openapi: 3.0.0
info: {title: Notes, version: "1"}
servers: [{url: /api/v1}]
security: [{token: []}]
components:
  securitySchemes:
    token: {type: http, scheme: bearer, x-bearerInfoFunc: notes.check_token}
paths:
  /notes:
    get:
      operationId: notes.listed
      security: []
      responses: {"200": {description: The notes}}
  /notes/{number}:
    delete:
      x-openapi-router-controller: notes
      operationId: remove
      parameters: [{name: number, in: path, required: true, schema: {type: integer}}]
      responses: {"204": {description: It is gone}}

