/** The OpenAPI document, made from the route table and the schemas that the server validates with. */
import { z } from "zod";
import type { RouteName } from "./api.ts";
import { ACCESS, API_PREFIX, ROUTES } from "./routes.ts";
import { INPUTS } from "./schemas/inputs.ts";
import { OUTPUTS } from "./schemas/outputs.ts";
import type { Schema } from "./schemas/parts.ts";
import { errorResponse } from "./schemas/responses.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchema(schema: Schema<unknown>, { extensible = false } = {}): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    override({ jsonSchema: part }): void {
      // Later releases may add fields to a reply.
      if (extensible && part.additionalProperties === false) delete part.additionalProperties;
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
      if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum;
    },
  });
  return converted;
}

const BYTES = { "application/octet-stream": {} };

function replyContent(name: RouteName): object {
  const output: Schema<unknown> | "bytes" | "text" = OUTPUTS[name];
  if (output === "bytes") return BYTES;
  if (output === "text") return { "text/plain": { schema: { type: "string" } } };
  const type = name === "events" ? "text/event-stream" : "application/json";
  return { [type]: { schema: jsonSchema(output, { extensible: true }) } };
}

function parameters(name: RouteName): object[] {
  const inPath = Array.from(
    ROUTES[name].path.matchAll(/:(\w+)/g),
    ([, parameter]) => ({ name: parameter, in: "path", required: true, schema: { type: "string" } }),
  );
  const query = INPUTS[name]?.query;
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  const inQuery = Object.entries(properties).map(([parameter, schema]) => ({
    name: parameter,
    in: "query",
    required: required.includes(parameter),
    explode: false,
    schema,
  }));
  return [...inPath, ...inQuery];
}

function operation(name: RouteName): object {
  const { path, access, summary } = ROUTES[name];
  const body = INPUTS[name]?.body;
  const content = body === "bytes" ? BYTES : body && { "application/json": { schema: jsonSchema(body) } };
  return {
    operationId: name,
    tags: [path.split("/")[1]],
    summary,
    description: `Who may call it: ${ACCESS[access]}`,
    security: access === "public" ? [] : undefined,
    parameters: parameters(name),
    requestBody: content && { required: true, content },
    responses: {
      200: { description: "Success.", content: replyContent(name) },
      default: { $ref: "#/components/responses/Failure" },
    },
  };
}

export function openApiDocument(version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const name of Object.keys(ROUTES) as RouteName[]) {
    const { method, path } = ROUTES[name];
    (paths[path.replace(/:(\w+)/g, "{$1}")] ??= {})[method.toLowerCase()] = operation(name);
  }
  const failure = { "application/json": { schema: jsonSchema(errorResponse, { extensible: true }) } };
  return {
    openapi: "3.1.0",
    info: {
      title: "Heddle",
      version,
      description: "Shares a pool of machines among queues of jobs. An administrator may call every route.",
      license: { name: "MIT", identifier: "MIT" },
    },
    servers: [{ url: API_PREFIX }],
    security: [{ bearer: [] }, { basic: [] }],
    paths,
    components: {
      responses: { Failure: { description: "A refusal or a failure.", content: failure } },
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer" },
        basic: { type: "http", scheme: "basic", description: "The token is the password; the user name is ignored." },
      },
    },
  };
}
