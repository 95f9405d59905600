openapi: 3.0.0
paths:
  /run:
    get:
      operationId: with_others.described
      parameters:
        - { name: name, in: query, schema: { type: string } }
        - { name: count, in: query, schema: { type: integer } }
