// The names that could stand at a place. Completion lists them; definitions and hover pick the one that does.
#pragma once

#include "lsp/lsp.h"

// The protocol's CompletionItemKind.
enum symbol_kind {
    AN_OPERATION = 2,
    A_FUNCTION = 3,
    A_FIELD = 5,
    A_VARIABLE = 6,
    A_PROCESS = 7,
    A_THREAD = 9,
    A_KEYWORD = 14,
    A_MACRO = 21,
    A_TOKEN = 22
};

struct symbol {
    const char *name;
    enum symbol_kind kind;
    struct lexeme *place;    // its name in its declaration; NULL for what CAP itself provides,
    const char *form, *help; // which has these instead
    struct span declaration;
    const struct operation *operation;
};

typedef void symbol_visitor(const struct symbol *symbol, void *context);

// `previous` is the lexeme before the place, in the document's present text. The innermost names come first.
void visit_symbols(const struct document *document, struct lexeme *previous, symbol_visitor *visit, void *context);
void visit_built_ins(symbol_visitor *visit, void *context);
