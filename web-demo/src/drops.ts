import { byId } from "./dom.js";

/** The whole page takes files, since a browser would leave it to show one that it does not take. */
export function catchDrops(onFile: (file: File) => void): void {
  const { classList } = byId("drop");
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("over");
  });
  addEventListener("dragleave", () => classList.remove("over"));
  addEventListener("drop", (event) => {
    classList.remove("over");
    const file = event.dataTransfer?.files[0];
    // An editor takes the text of a file by itself.
    if (!file || (event.defaultPrevented && !file.name.endsWith(".wasm"))) return;
    event.preventDefault();
    onFile(file);
  });
}
