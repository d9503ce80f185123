import type { Language } from "./workers/select.js";

/** One document in three languages, so the same selectors work for each. */
export const SAMPLES: Readonly<Record<Language, string>> = {
  yaml: `# Select by dotted path, such as pools.1.nodes
cluster: shop
region: eu-west-1
pools:
  - name: web
    nodes: 3
    spot: false
  - name: batch
    nodes: 12
    spot: true
tags:
  team: payments
  cost.centre: "4711"
`,
  json: `{
  "cluster": "shop",
  "region": "eu-west-1",
  "pools": [
    { "name": "web", "nodes": 3, "spot": false },
    { "name": "batch", "nodes": 12, "spot": true }
  ],
  "tags": { "team": "payments", "cost.centre": "4711" }
}
`,
  kcl: `schema Pool:
    name: str
    nodes: int = 3
    spot: bool = nodes > 10

    check:
        nodes > 0, "a pool needs a node"

cluster = "shop"
region = option("region", default="eu-west-1")
pools = [
    Pool {name = "web"}
    Pool {name = "batch", nodes = 4 * 3}
]
tags = {team = "payments", "cost.centre" = "4711"}
`,
};
