// As much of C's declarations as capc needs: members, parameters and typedefs. Macros are not expanded, so this
// reads what it can and never complains. The C compiler sees the same text afterwards.
#pragma once

#include "base/source.h"

struct declarator {
    struct declarator *next;
    struct span text;
    struct lexeme *name;       // NULL if it has none
    struct lexeme *star;       // the first of `star_count`
    struct lexeme *bracket;    // the first [
    struct lexeme *parameters; // the ( of a function
    struct lexeme *equals;
    int star_count;
};

struct declaration {
    struct declaration *next;
    struct span text, specifiers;
    struct lexeme *type_name; // a typedef's name, or the tag if there is a `tag_keyword`
    struct lexeme *tag_keyword, *body;
    struct declarator *declarators; // at least one
};

// A function declared or defined at file scope.
struct function {
    struct lexeme *name;
    int order; // how many items come before it
    struct function *earlier;
    struct lexeme *body; // its brace, if this is the definition
};

struct declaration *read_declaration(struct arena *arena, struct span text);
struct declaration *read_members(struct arena *arena, struct span text);
struct declaration *read_parameters(struct arena *arena, struct lexeme *parenthesis);
int count_declarations(const struct declaration *list);

// The lexeme after the attribute that starts here, or NULL if none does.
struct lexeme *after_attribute(struct lexeme *at);
bool is_qualifier(const struct lexeme *word);
bool is_basic_type(const struct lexeme *word);
bool declares_open_array(const struct declarator *declarator);
bool declares_function(const struct declarator *declarator);
bool has_word(struct span span, const char *words);
// The specifiers without qualifiers and attributes: "unsigned long" for `const unsigned long`.
char *spell_type(struct arena *arena, struct span specifiers);
