import { defineConfig } from "vite";

// One file, in the module format that VS Code loads. `public` links to Gabion's own licences.
export default defineConfig({
  ssr: { noExternal: true },
  build: {
    ssr: "src/extension.ts",
    target: "node20",
    license: { fileName: "THIRD-PARTY-NOTICES.txt" },
    minify: true,
    rolldownOptions: {
      external: ["vscode"],
      output: { format: "cjs", entryFileNames: "extension.cjs" },
    },
  },
});
