import { graph, stacks } from "gabion/engine";
import { defineConfig } from "vite";
import { readExamples } from "./examples/read.js";

export default defineConfig({
  base: "./",
  plugins: [examples()],
  worker: { format: "es" },
  build: {
    // The page's policy allows no `data:` URL.
    assetsInlineLimit: 0,
    // The large chunks embed WebAssembly, and load on demand.
    chunkSizeWarningLimit: 16_000,
    license: { fileName: "THIRD-PARTY-NOTICES.txt" },
    reportCompressedSize: false,
    rolldownOptions: { onwarn },
  },
});

/** The transpiler has a branch for Node and a directive of its own, and neither matters here. */
function onwarn(warning, report) {
  if (!warning.message.includes("/jco-transpile/")) report(warning);
}

/** Works out each example's graph now, so that the first view has one without the engine. */
function examples() {
  const id = "virtual:examples";
  const describe = async ({ directory, title, tip, files }) => {
    const drawn = await graph({ files }).catch(() => undefined);
    return {
      directory,
      title,
      tip,
      files: [...files],
      stacks: await stacks({ files }),
      graph: drawn,
    };
  };
  return {
    name: "examples",
    resolveId: (source) => (source === id ? `\0${id}` : undefined),
    async load(source) {
      if (source !== `\0${id}`) return undefined;
      return `export default ${JSON.stringify(await Promise.all(readExamples().map(describe)))}`;
    },
  };
}
