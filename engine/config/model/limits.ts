/** Bounds on a configuration, far above real use, so that a hostile one is refused quickly. */
export const LIMITS = {
  documentCharacters: 8 * 1024 * 1024,
  documentTags: 500_000,
  /** Counted as = signs. */
  documentAttributes: 100_000,
  documentDepth: 64,
  files: 100,
  properties: 100_000,
  propertyNameCharacters: 2048,
  /** Of all values together, with variables expanded. */
  valueCharacters: 8 * 1024 * 1024,
  variableDepth: 20,
  queues: 10_000,
  queueDepth: 32,
  queueNameCharacters: 255,
  resourceTypes: 32,
  labels: 256,
  /** One user weight, wildcard property or rule can apply to many queues, so these are lower than `properties`. */
  userWeights: 2000,
  wildcardProperties: 200,
  placementRules: 10_000,
  /** How many are reported; errors go first. */
  problems: 1000,
} as const;
