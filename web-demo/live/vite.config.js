import { defineConfig } from "vite";

// `host/live` embeds each file by its name, so none may have a digest in it.
export default defineConfig({
  base: "./",
  publicDir: false,
  build: {
    assetsInlineLimit: 0,
    emptyOutDir: true,
    license: { fileName: "THIRD-PARTY-NOTICES.txt" },
    modulePreload: false,
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        entryFileNames: "page.js",
        assetFileNames: ({ names }) => (names[0].endsWith(".css") ? "page.css" : "[name][extname]"),
      },
    },
  },
});
