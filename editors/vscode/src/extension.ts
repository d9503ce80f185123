// Starts `gabion lsp`. The server has every feature, and registers its own file watchers.

import { homedir } from "node:os";
import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findProgram, requireServer } from "./program.js";

const SETTING = "gabion.path";

let client: LanguageClient | undefined;
/** Starts and stops take turns, so that there is never a second server. */
let turns: Promise<void> = Promise.resolve();

export function activate({ subscriptions }: ExtensionContext): Promise<void> {
  const outputChannel = window.createOutputChannel("Gabion", { log: true });
  const start = async (): Promise<void> => {
    if (!workspace.isTrusted) return;
    const machine = { home: homedir(), searchPath: process.env.PATH ?? "" };
    const command = await findProgram(workspace.getConfiguration().get(SETTING, ""), machine);
    await requireServer(command);
    const documentSelector = [{ scheme: "file", language: "gabion" }];
    // It speaks on stdio by default. Naming that transport would add the argument `--stdio`.
    const server = { command, args: ["lsp"] };
    client = new LanguageClient("gabion", "Gabion", server, { documentSelector, outputChannel });
    await client.start().catch(() => {
      throw new Error(`"${command} lsp" did not start. The output channel Gabion says why.`);
    });
  };
  const restart = (): Promise<void> => {
    turns = turns.then(stop).then(start).catch(complain);
    return turns;
  };
  subscriptions.push(
    outputChannel,
    commands.registerCommand("gabion.restart", restart),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration(SETTING) && restart(),
    ),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return turns.then(stop);
}

async function stop(): Promise<void> {
  const stopping = client;
  client = undefined;
  // One that never started, or has hung, must not keep the next from starting.
  await stopping?.dispose().catch(() => undefined);
}

/** Does not wait for the answer, which may never come. */
function complain(error: Error): void {
  window.showErrorMessage(error.message, "Open Settings").then((choice) => {
    if (choice) commands.executeCommand("workbench.action.openSettings", SETTING);
  });
}
