// Where CAP's constructs start and end.
#pragma once

#include "base/unit.h"

bool is_at_file_scope(const struct lexeme *at);

// Each says whether such a construct starts at this word, and which kind.
bool starts_declaration(struct unit *unit, struct lexeme *at, enum item_kind *kind);
bool starts_statement(struct unit *unit, struct lexeme *at, enum item_kind *kind);
bool starts_count(struct lexeme *at, enum item_kind *kind);

struct lexeme *end_of_construct(struct lexeme *first, enum item_kind kind);
// Returns whether there was one.
bool reject_directives(struct unit *unit, struct span text);
