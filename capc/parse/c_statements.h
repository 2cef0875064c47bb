// As much of C's statements as capc needs. As with declarations, this reads what it can and never complains.
#pragma once

#include "base/unit.h"

struct lexeme *end_of_statement(struct lexeme *first);
// The declaration that starts here in a function, without its semicolon, or an empty span.
struct span declaration_at(const struct unit *unit, struct lexeme *first);
