// Starts cap-lsp, tells it about the open CAP files, and turns its answers into VS Code's own objects.
"use strict";
// @ts-ignore VS Code provides it
const vscode = require("vscode");
const { Connection } = require("./connection");

/** @typedef {{line: number, character: number}} Position */
/** @typedef {{start: Position, end: Position}} Span */

/** @param {Span} span */
const toRange = ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character);
/** @param {{uri: string, range: Span}} place */
const toLocation = (place) => new vscode.Location(vscode.Uri.parse(place.uri), toRange(place.range));
/** @param {Position} position */
const plain = ({ line, character }) => ({ line, character });
/** @param {any} document */
const named = (document) => ({ uri: document.uri.toString(), version: document.version });

/** @param {any} given */
function toDiagnostic(given) {
    const diagnostic = new vscode.Diagnostic(toRange(given.range), given.message, given.severity - 1);
    diagnostic.source = given.source;
    diagnostic.relatedInformation = given.relatedInformation?.map(
        (/** @type {any} */ note) => new vscode.DiagnosticRelatedInformation(toLocation(note.location), note.message));
    return diagnostic;
}

/** @param {any} given */
function toAction(given) {
    const action = new vscode.CodeAction(given.title, vscode.CodeActionKind.QuickFix);
    action.isPreferred = true;
    action.diagnostics = given.diagnostics.map(toDiagnostic);
    action.edit = new vscode.WorkspaceEdit();
    for (const [uri, [edit]] of Object.entries(given.edit.changes))
        action.edit.replace(vscode.Uri.parse(uri), toRange(edit.range), edit.newText);
    return action;
}

/** @param {any} given */
function toSymbol(given) {
    const symbol = new vscode.DocumentSymbol(given.name, "", given.kind - 1, toRange(given.range),
                                             toRange(given.selectionRange));
    symbol.children = given.children.map(toSymbol);
    return symbol;
}

/** @param {any} given */
function toItem({ label, kind, detail, documentation }) {
    return Object.assign(new vscode.CompletionItem(label, kind - 1), { detail, documentation });
}

/** @param {any} given */
function toHover({ contents, range }) {
    const text = new vscode.MarkdownString();
    return new vscode.Hover(contents.kind === "markdown" ? text.appendMarkdown(contents.value)
                                                         : text.appendText(contents.value), toRange(range));
}

/** @param {Connection} server */
function followDocuments(server) {
    /** @param {string} what @param {any} document @param {() => object} more */
    const tell = (what, document, more = () => ({})) => {
        if (document.languageId === "cap")
            server.send(`textDocument/${what}`, { textDocument: named(document), ...more() });
    };
    /** @param {any} document */
    const open = (document) => tell("didOpen", document, () => ({
        textDocument: { ...named(document), languageId: "cap", text: document.getText() } }));
    vscode.workspace.textDocuments.forEach(open);
    return [
        vscode.workspace.onDidOpenTextDocument(open),
        vscode.workspace.onDidChangeTextDocument((/** @type {any} */ { document, contentChanges }) =>
            contentChanges.length &&
            tell("didChange", document, () => ({ contentChanges: [{ text: document.getText() }] }))),
        vscode.workspace.onDidSaveTextDocument((/** @type {any} */ document) => tell("didSave", document)),
        vscode.workspace.onDidCloseTextDocument((/** @type {any} */ document) => tell("didClose", document)),
    ];
}

/** @param {Connection} server */
function provideAnswers(server) {
    /**
     * @param {string} what @param {(result: any) => any} convert
     * @returns {(document: any, place: any) => Promise<any>} `place` is a position, a range, or neither
     */
    const provider = (what, convert) => async (document, place) => {
        const where = "line" in place ? { position: plain(place) }
            : place.start ? { range: { start: plain(place.start), end: plain(place.end) } } : {};
        const result = await server.ask(`textDocument/${what}`, { textDocument: named(document), ...where });
        return Array.isArray(result) ? result.map(convert) : result && convert(result);
    };
    const { languages } = vscode;
    return [
        languages.registerDefinitionProvider("cap", { provideDefinition: provider("definition", toLocation) }),
        languages.registerHoverProvider("cap", { provideHover: provider("hover", toHover) }),
        languages.registerDocumentSymbolProvider("cap",
                                                 { provideDocumentSymbols: provider("documentSymbol", toSymbol) }),
        languages.registerCodeActionsProvider("cap", { provideCodeActions: provider("codeAction", toAction) }),
        languages.registerCompletionItemProvider("cap", { provideCompletionItems: provider("completion", toItem) },
                                                 ".", ">", ":"),
    ];
}

/** @param {{subscriptions: object[]}} context */
async function activate(context) {
    const command = vscode.workspace.getConfiguration("cap").get("server");
    const diagnostics = vscode.languages.createDiagnosticCollection("cap");
    const server = new Connection(
        command,
        (_, { uri, diagnostics: list }) => diagnostics.set(vscode.Uri.parse(uri), list.map(toDiagnostic)),
        (reason) => vscode.window.showWarningMessage(
            `${command} is not running (${reason}). Give its path in the setting cap.server, and reload the window.`));
    context.subscriptions.push(diagnostics, { dispose: () => server.close() });
    if (!await server.ask("initialize", { processId: null, rootUri: null, capabilities: {} }))
        return;
    server.send("initialized", {});
    context.subscriptions.push(...followDocuments(server), ...provideAnswers(server));
}

module.exports = { activate };
