// Starts `glasstest lsp`. VS Code takes a language server only from an extension.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { activationEvents } = require("./package.json");

/** @type {LanguageClient | undefined} */
let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("glasstest").get("path", "glasstest"), args: ["lsp"] };
  const documentSelector = activationEvents.map((it) => ({ scheme: "file", language: it.replace("onLanguage:", "") }));
  client = new LanguageClient("glasstest", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
