// An ordinary global has a value of its own in each process. This finds those that parallel code only reads and other
// code changes, warns, and notes where they are read, so that the runtime can fail a call that would go wrong.
#include "check/reach.h"

struct search {
    struct unit *unit;
    struct global *global;
    const char *role;
};

static void note_reading(struct code *code, void *context)
{
    struct search *search = context;
    if (!search->role)
        search->role = code->role;
    if (!code->role || !code->reading.owner)
        return;
    struct reading *reading = NEW(&search->unit->arena, struct reading);
    *reading = code->reading;
    reading->next = search->global->readings;
    search->global->readings = reading;
}

static bool is_thread_local(const struct global *global)
{
    return has_word(global->declaration->specifiers, "_Thread_local thread_local __thread");
}

static bool is_constant(const struct global *global)
{
    const struct declarator *declarator = global->declarator;
    return declarator->star ? is(declarator->name - 1, "const")
                            : has_word(global->declaration->specifiers, "const constexpr");
}

static void show_shared(struct unit *unit, const struct global *global)
{
    const struct declaration *declaration = global->declaration;
    const struct declarator *declarator = global->declarator;
    struct lexeme *type = declaration->specifiers.first + is_any(declaration->specifiers.first, "static extern");
    if (declarator->star) {
        hint(unit, "put what it points to in a token, declare 'shared TableT *%s;', and set it with cap_publish",
             declarator->name->text);
        return;
    }
    struct span own = {declarator->text.first, declarator->equals ? declarator->equals : declarator->text.end};
    hint(unit, "declare it as 'shared %s %s', and every call sees its value in every process",
         spell_type(&unit->arena, declaration->specifiers), spell(&unit->arena, own));
    if (!declaration->declarators->next)
        fix(unit, (struct span){type, type}, "shared ");
}

// The table of watched globals is at the end of the file, and must know which declarations the preprocessor has kept.
static void mark_declaration(struct unit *unit, const struct global *global)
{
    struct lexeme *semicolon = global->declaration->text.end;
    if (!semicolon->item)
        semicolon->item = new_item(unit, ITEM_GLOBAL, only(semicolon));
    unit->watches_globals = true;
}

static void warn_of_loop_writes(struct unit *unit, const struct global *global, const struct mention *mentions)
{
    const struct mention *first = NULL;
    for (const struct mention *mention = mentions; mention; mention = mention->next)
        if (mention->code->loop && mention->access == ACCESS_CHANGE)
            first = mention;
    if (!first || has_word(global->declaration->specifiers, "_Atomic") ||
        (global->declaration->type_name && starts_with(global->declaration->type_name->text, "atomic_")))
        return;
    warning_at(unit, only(first->word), "this changes the global '%s' only in the process that runs the iteration",
               first->word->text);
    hint(unit, "name it in a clause: %s",
         clause_for(unit, first->code->loop, first->word, global->declaration, global->declarator));
}

static void check_global(struct reach *reach, struct global *global)
{
    struct unit *unit = reach->unit;
    struct lexeme *name = global->declarator->name;
    const struct mention *mentions = table_get(&reach->mentions, name->text), *read = NULL, *change = NULL;
    if (is_thread_local(global) || is_constant(global))
        return;
    warn_of_loop_writes(unit, global, mentions);
    for (const struct mention *mention = mentions; mention; mention = mention->next) {
        if (mention->code->is_parallel && mention->access >= ACCESS_ESCAPE)
            return;
        if (mention->code->is_parallel && mention->access != ACCESS_NONE)
            read = mention;
        else if (mention->access >= ACCESS_UNCLEAR && (!change || mention->access >= change->access))
            change = mention;
    }
    struct search search = {unit, global, NULL};
    if (!read || !change)
        return;
    visit_callers(reach, read->code, global, note_reading, &search);
    for (const struct mention *mention = mentions; mention; mention = mention->next)
        if (mention->code->is_parallel && mention->access != ACCESS_NONE)
            visit_callers(reach, mention->code, global, note_reading, &search);
    if (!search.role)
        return;
    warning_at(unit, only(read->word), "%s reads the global '%s', and other processes do not see it change",
               search.role, name->text);
    note_at(unit, only(change->word), "it %s here", change->access == ACCESS_CHANGE ? "is changed" : "may be changed");
    show_shared(unit, global);
    if (declares_open_array(global->declarator) && !global->declarator->equals)
        global->readings = NULL; // its size is known only to the file that defines it
    if (global->readings)
        mark_declaration(unit, global);
}

void check_globals(struct reach *reach)
{
    for (struct global *global = reach->unit->variables; global; global = global->next)
        if (!table_get(&reach->unit->shared, global->declarator->name->text))
            check_global(reach, global);
}
