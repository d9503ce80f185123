// Lays out the package from the TypeScript and the generated bindings.
// `cargo xtask js` runs it as `node assemble.js DIRECTORY VERSION`.

import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";

const [directory, version] = process.argv.slice(2);
if (!directory || !version) throw new Error("usage: node assemble.js DIRECTORY VERSION");

const entries = Object.keys(JSON.parse(readFileSync("entries.json", "utf8")));
for (const entry of entries) await writeEntry(entry, directory);

const manifest = JSON.parse(readFileSync("package/manifest.json", "utf8"));
const exports = {
  ...Object.fromEntries(entries.map((entry) => [`./${entry}`, conditions(entry)])),
  "./package.json": "./package.json",
};
writeFileSync(
  join(directory, "package.json"),
  `${JSON.stringify({ name: manifest.name, version, ...manifest, exports }, null, 2)}\n`,
);
copyFileSync("package/README.md", join(directory, "README.md"));

/**
 * Bundles one entry alone, so that it shares no file with another.
 * @param {string} entry
 * @param {string} outDir
 */
async function writeEntry(entry, outDir) {
  const wasm = readFileSync(`generated/${entry}/optimised.wasm`);
  await build({
    configFile: false,
    logLevel: "warn",
    plugins: [transpiledStd()],
    define: { WASM_HEX: JSON.stringify(wasm.toString("hex")) },
    build: {
      outDir,
      emptyOutDir: false,
      target: "es2022",
      // Minifying would rename the error classes, and saves little beside the WebAssembly.
      minify: false,
      lib: {
        entry: `src/${entry}.ts`,
        formats: ["es", "cjs"],
        fileName: (format) => `${entry}.${format === "es" ? "js" : "cjs"}`,
      },
      rolldownOptions: { output: { comments: false } },
    },
  });
  copyFileSync(`generated/types/${entry}.d.ts`, join(outDir, `${entry}.d.cts`));
  // Node's `import` goes through the CommonJS file, so a program has one instance of each class.
  for (const file of [`${entry}.node.js`, `${entry}.d.ts`]) {
    writeFileSync(join(outDir, file), `export * from "./${entry}.cjs";\n`);
  }
}

/**
 * Supplies the module `gabion:std`, from the very bytes that the program embeds.
 * @returns {import("vite").Plugin}
 */
function transpiledStd() {
  const id = "\0gabion-std";
  return {
    name: "gabion:std",
    enforce: "pre",
    resolveId: (name) => (name === "gabion:std" ? id : null),
    load(name) {
      if (name !== id) return null;
      const bytes = readFileSync("../host/sandbox/components/std.wasm");
      const cores = readdirSync("generated/std").filter((file) => file.endsWith(".wasm"));
      const constants = {
        digest: createHash("sha256").update(bytes).digest("hex"),
        cores: Object.fromEntries(
          cores.map((file) => [file, readFileSync(`generated/std/${file}`, "hex")]),
        ),
      };
      const code = readFileSync("generated/std/provider.js", "utf8");
      const exported = Object.entries(constants).map(
        ([name, value]) => `export const ${name} = ${JSON.stringify(value)};`,
      );
      return [code, ...exported].join("\n");
    },
  };
}

/** @param {string} entry */
function conditions(entry) {
  return {
    import: { types: `./${entry}.d.ts`, node: `./${entry}.node.js`, default: `./${entry}.js` },
    require: { types: `./${entry}.d.cts`, default: `./${entry}.cjs` },
  };
}
