import type { Texts } from "../share.js";
import type { Keeper } from "./keeper.js";

/** Keeps a tab that has only text. It gives the function to call after each change. */
export function keepTexts(
  keeper: Keeper,
  id: string,
  current: () => Texts,
  show: (texts: Texts) => void,
): () => void {
  keeper.register(id, {
    partsOf: () => new Map(Object.entries(current())),
    adopt(_, parts) {
      if (parts) show(Object.fromEntries(parts) as Texts);
      return true;
    },
  });
  return () => keeper.save(id);
}
