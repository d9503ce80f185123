import { byId, html } from "../dom.js";
import type { Projects } from "./projects.js";
import type { Workspace } from "./workspace.js";

export function showProjects(projects: Projects): void {
  const { all, currentId } = projects;
  const examples = html("optgroup", { label: "Examples" });
  const own = html("optgroup", { label: "Yours" });
  for (const [id, { title }] of all) {
    (projects.exampleOf(id) ? examples : own).append(new Option(title, id));
  }
  const menu = byId<HTMLSelectElement>("project");
  menu.replaceChildren(examples, ...(own.hasChildNodes() ? [own] : []));
  menu.value = currentId;
  const example = projects.exampleOf(currentId);
  byId("tip").textContent = example?.tip ?? "";
  byId("reset").textContent = example ? "Reset" : "Remove";
}

export function showStacks({ stacks, stack }: Workspace): void {
  const menu = byId<HTMLSelectElement>("stack");
  // New options would close the menu under the visitor's hand, after every check.
  if (`${[...menu.options].map(({ value }) => value)}` !== `${stacks}`) {
    menu.replaceChildren(...stacks.map((path) => new Option(path, path)));
  }
  menu.value = stack ?? "";
  byId("stack-choice").hidden = stacks.length < 2;
}
