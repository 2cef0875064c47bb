// Notes the C declarations at file scope that matter to capc: functions, which may be splits and merges; types, which
// may hide a pointer; variables, which other processes do not see change; and `main`, which starts the runtime.
#include "base/unit.h"

// Old-style parameter declarations, or the end of a conditional, may come between the parameters and the body.
static struct lexeme *body_of(struct lexeme *name)
{
    struct lexeme *at = after(name + 1);
    bool is_old_style = is_word(name + 2) && is(name + 3, ",") && is_word(at);
    while (at->kind == LEXEME_DIRECTIVE || (is_old_style && at->kind != LEXEME_EDGE && !is_any(at, "{ (")))
        at = after(at);
    return is(at, "{") ? at : NULL;
}

static void drop_qualifiers(struct unit *unit, const struct declaration *parameter)
{
    const struct declarator *declarator = parameter->declarators;
    bool is_pointer = declarator->star || declarator->bracket;
    for (struct lexeme *at = parameter->text.first; at < parameter->text.end; at++) {
        bool is_on_variable = !is_pointer || (at + 1 == declarator->name && !declarator->bracket);
        if (is(at, "register") || (is(at, "const") && is_on_variable)) {
            struct item *item = new_item(unit, ITEM_QUALIFIER, only(at));
            item->is_in_parentheses = true;
            keep_item(unit, item);
        }
    }
}

static void note_main(struct unit *unit, struct function *function)
{
    struct lexeme *body = function->body;
    if (!body || body->item)
        return;
    for (struct declaration *at = read_parameters(&unit->arena, function->name + 1); at; at = at->next)
        drop_qualifiers(unit, at);
    struct span text = only(body);
    while (is(text.end, "__label__")) { // these must stay first in the block
        while (is_word(text.end) || is(text.end, ","))
            text.end++;
        text.end += is(text.end, ";");
    }
    struct item *item = new_item(unit, ITEM_MAIN, text);
    item->main = function;
    keep_item(unit, item);
}

static void note_function(struct unit *unit, struct lexeme *name)
{
    struct function *function = NEW(&unit->arena, struct function);
    *function = (struct function){name, unit->item_count, table_get(&unit->functions, name->text), body_of(name)};
    table_set(&unit->functions, &unit->arena, name->text, function);
    if (function->body && function->body->partner &&
        !(unit->last_routine && unit->last_routine->brace == function->body))
        new_routine(unit, name->text, function->body)->parenthesis = name + 1;
    if (is(name, "main"))
        note_main(unit, function);
}

static void note_typedefs(struct unit *unit, struct span text)
{
    struct declaration *all = read_declaration(&unit->arena, text);
    for (struct declarator *declarator = all->declarators; declarator; declarator = declarator->next) {
        if (!declarator->name)
            continue;
        struct declaration *one = NEW(&unit->arena, struct declaration);
        *one = *all;
        one->declarators = declarator;
        table_set(&unit->typedefs, &unit->arena, declarator->name->text, one);
    }
}

static void note_variables(struct unit *unit, struct span text)
{
    struct declaration *declaration = read_declaration(&unit->arena, text);
    for (struct declarator *declarator = declaration->declarators; declarator; declarator = declarator->next) {
        if (!declarator->name || declares_function(declarator))
            continue;
        struct global *global = table_get(&unit->variables_by_name, declarator->name->text);
        if (!global) {
            global = NEW(&unit->arena, struct global);
            table_set(&unit->variables_by_name, &unit->arena, declarator->name->text, global);
            *(unit->last_variable ? &unit->last_variable->next : &unit->variables) = global;
            unit->last_variable = global;
        }
        global->declaration = declaration;
        global->declarator = declarator;
    }
}

// A function whose head comes out of a macro, or that returns a pointer to a function, has a body all the same.
static void note_unnamed_function(struct unit *unit, struct lexeme *brace)
{
    if (brace->partner && brace[-1].partner && !(unit->last_routine && unit->last_routine->brace == brace))
        new_routine(unit, is_word(brace[-1].partner - 1) ? brace[-1].partner[-1].text : "a function", brace)
            ->parenthesis = brace[-1].partner;
}

static bool may_follow_type(const struct lexeme *word)
{
    return is_word(word - 1) || is_any(word - 1, "* ) ] ,") || word[-1].kind == LEXEME_DIRECTIVE;
}

void note_c_declaration(struct unit *unit, struct lexeme *at, struct lexeme **start)
{
    if (is_word(at) && is(at + 1, "(") && (may_follow_type(at) || is(at, "main"))) {
        note_function(unit, at);
    } else if (is_word(at) && is_any(at + 1, "= ; , [")) {
        table_set(&unit->globals, &unit->arena, at->text, at);
    } else if (is(at, "{") && is_word(at - 1) && is_any(at - 2, "struct union")) {
        table_set(&unit->tags, &unit->arena, at[-1].text, at);
    } else if (is(at, "{") && is(at - 1, ")")) {
        note_unnamed_function(unit, at);
    } else if (is(at, ";")) {
        if (has_word((struct span){*start, at}, "typedef"))
            note_typedefs(unit, (struct span){*start, at});
        else if (*start < at)
            note_variables(unit, (struct span){*start, at});
        *start = at + 1;
    } else if (is(at, "}") && at->partner && is(at->partner - 1, ")") &&
               !has_word((struct span){*start, at}, "typedef")) {
        *start = at + 1;
    }
}
