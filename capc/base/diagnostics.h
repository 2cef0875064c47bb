// Errors and warnings, each with a place, the source line, a caret and the likely fix.
// They are collected, and printed in the order of the source when the passes are over.
#pragma once

#include "base/unit.h"

// Past so many errors, the rest are counted and not shown.
enum { ERROR_LIMIT = 30 };

enum severity { ERROR, WARNING, NOTE, HINT };

struct message {
    struct message *next;
    enum severity severity;
    struct span place;
    const char *text, *label;
};

// An error or warning, which is its first message, with its notes and hints.
struct diagnostic {
    struct diagnostic *previous;
    struct message *first, *last;
    struct span fix_place;
    const char *fix;
    int number;
};

void error_at(struct unit *unit, struct span place, const char *format, ...) PRINTF(3);
void warning_at(struct unit *unit, struct span place, const char *format, ...) PRINTF(3);

// These add to the last error or warning: words beside its caret, a second place, and the fix.
void label(struct unit *unit, const char *format, ...) PRINTF(2);
void note_at(struct unit *unit, struct span place, const char *format, ...) PRINTF(3);
void hint(struct unit *unit, const char *format, ...) PRINTF(2);
// Offers the guess if there is one, and says whether there was.
bool hint_guess(struct unit *unit, const struct guess *guess);
// The same for a word other than the one under the caret.
bool hint_guess_at(struct unit *unit, const struct guess *guess, const struct lexeme *word);
// Says, for an editor to apply, that `text` in the place of `place` is the fix. An empty place is before its `first`.
void fix(struct unit *unit, struct span place, const char *format, ...) PRINTF(3);
// Whether the last error will be shown, and so is worth a search for the fix.
bool wants_hints(const struct unit *unit);
// Offers a table's names to a guess, unless the last error will not be shown.
void offer_names(const struct unit *unit, struct guess *guess, const struct table *names);

// Formats the collected diagnostics and forgets them.
void format_diagnostics(struct unit *unit, bool in_colour, struct text *output);

const char *plural(int count);
