// Reads a `shared` declaration. After its keywords it is one of C's, so the grammar has no part in it.
#include "check/check.h"

// `min` may be the program's own type, as in `shared min least;`.
static bool is_direction(struct lexeme *word)
{
    struct lexeme *type = word + 1;
    while (is_qualifier(type))
        type++;
    return is_any(word, "min max") && is_word(type) && !is_any(type + 1, "= ; , [") && !after_attribute(type + 1);
}

bool read_shared(struct unit *unit, struct item *item)
{
    struct lexeme *at = item->text.first, *last = item->text.end - 1;
    struct lexeme *storage = is(at, "shared") ? NULL : at++;
    struct lexeme *direction = is_direction(++at) ? at++ : NULL;
    if (!is(last, ";")) {
        error_at(unit, only(last), "expected ';' after '%.40s'", last->text);
        return false;
    }
    struct declaration *declaration = read_declaration(&unit->arena, (struct span){at, last});
    struct shared **next = &item->shared;
    for (struct declarator *declarator = declaration->declarators; declarator; declarator = declarator->next) {
        if (!declarator->name || declares_function(declarator)) {
            error_at(unit, (struct span){item->text.first, last},
                     "'shared' declares variables, each with a type and a name");
            hint(unit, "write 'shared int steps;', 'shared TableT *table;' or 'shared min double best = INFINITY;'");
            return false;
        }
        enum shared_kind kind = direction          ? (is(direction, "min") ? SHARED_MIN : SHARED_MAX)
                                : declarator->star ? SHARED_TOKEN
                                                   : SHARED_SETTING;
        *next = NEW(&unit->arena, struct shared);
        **next = (struct shared){NULL, kind, storage, direction, declaration, declarator};
        next = &(*next)->next;
    }
    return true;
}
