import { fileURLToPath } from "node:url";
import { preview } from "vite";

/** Serves the built site on the loopback address. */
export function serveSite() {
  return preview({
    configFile: false,
    root: fileURLToPath(new URL("..", import.meta.url)),
    build: { outDir: process.env.GABION_SITE ?? "dist" },
    // The site must work under any path.
    base: "/some/where/",
    appType: "mpa",
    preview: { host: "127.0.0.1", port: 0 },
  });
}
