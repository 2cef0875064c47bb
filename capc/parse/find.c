// Walks a source's C text, and hands each of CAP's constructs to the parser. On the way, it notes the C declarations
// that the checks will ask about.
#include "base/files.h"
#include "check/check.h"
#include "parse/extents.h"

struct finder {
    struct unit *unit;
    struct lexeme *declaration_start; // of the C declaration in progress at file scope
    struct item *outer;
    int nesting;
    struct routine *routine;        // the last that has begun
    struct lexeme *parentheses_end; // of the outermost open parenthesis
};

// The routines are noted before the walk reaches their braces, and those of a process all at once.
static struct routine *routine_at(struct finder *finder, const struct lexeme *at)
{
    struct routine *next = finder->routine ? finder->routine->next : finder->unit->routines;
    for (; next && (next->brace->source != at->source || next->brace <= at); next = next->next)
        finder->routine = next;
    return finder->routine && contains(group(finder->routine->brace), at) ? finder->routine : NULL;
}

static bool classify(struct finder *finder, struct lexeme *at, enum item_kind *kind)
{
    const struct item *outer = finder->outer;
    bool is_in_c = !outer || outer->kind == ITEM_CALL || outer->kind == ITEM_LOOP || routine_at(finder, at);
    bool is_in_own_head = outer && outer->kind == ITEM_LOOP && at < outer->loop->loop->parenthesis;
    if (starts_count(at, kind))
        return true;
    if (is_in_own_head || (outer && outer->kind == ITEM_SHARED))
        return false;
    if (is_in_c && starts_declaration(finder->unit, at, kind))
        return *kind != ITEM_INSTANCES || !outer;
    return (is_in_c || outer->kind != ITEM_PROCESS) && starts_statement(finder->unit, at, kind);
}

// Taking them

static bool is_declaration(enum item_kind kind)
{
    return kind == ITEM_TOKEN || kind == ITEM_PROCESS || kind == ITEM_INSTANCES || kind == ITEM_DEFINITION ||
           kind == ITEM_SHARED;
}

static bool is_well_placed(struct finder *finder, const struct item *item)
{
    struct unit *unit = finder->unit;
    struct lexeme *first = item->text.first;
    bool depth_is_known = !first->source->hides_brackets;
    if (finder->nesting == NESTING_LIMIT) {
        error_at(unit, only(first), "CAP constructs are nested more than %d deep", NESTING_LIMIT);
    } else if (is_declaration(item->kind) && (finder->outer || (first->depth > 0 && depth_is_known))) {
        error_at(unit, only(first), "%s belongs at file scope",
                 item->kind == ITEM_INSTANCES ? "an instance" : "this declaration");
        hint(unit, "move it out of the enclosing braces");
    } else if (!is_declaration(item->kind) && first->depth == 0 && depth_is_known) {
        error_at(unit, only(first), "'%s' belongs inside a function",
                 item->kind == ITEM_LOOP ? "parallel for" : first->text);
    } else if (item->kind == ITEM_LOOP && (!item->routine || item->is_in_parentheses)) {
        error_at(unit, only(first), "capc cannot take this 'parallel for' out of %s",
                 item->routine ? "the parentheses round it" : "a function whose braces it cannot pair");
        hint(unit, "move it into a function of its own");
    } else {
        return true;
    }
    return false;
}

static void note_leaf(struct unit *unit, struct definition *definition)
{
    const char *name =
        arena_format(&unit->arena, "%s::%s", definition->owner_name->text, definition->signature.name->text);
    definition->routine = new_routine(unit, name, definition->brace);
    definition->routine->definition = definition;
}

// The bodies of a process's leaves and hooks, in the order in which they stand.
static void note_routines(struct unit *unit, struct process *process)
{
    struct hook *hook = process->hooks;
    struct operation *operation = process->members ? NULL : process->operations;
    while (hook || operation) {
        if (hook && (!operation || hook->keyword < operation->signature.name)) {
            const char *name = arena_format(&unit->arena, "%s::%s", process->name->text, hook->keyword->text);
            hook->routine = new_routine(unit, name, hook->brace);
            hook->routine->hook_of = process;
            hook = hook->next;
        } else {
            if (operation->brace)
                note_leaf(unit, operation->signature.name->item->definition);
            operation = operation->next;
        }
    }
}

static void note_process(struct unit *unit, struct item *item)
{
    struct process *process = item->process;
    if (!table_get(&unit->processes, process->name->text))
        table_set(&unit->processes, &unit->arena, process->name->text, process);
    for (struct operation *operation = process->operations; operation; operation = operation->next)
        table_set(&unit->own_operations, &unit->arena,
                  arena_format(&unit->arena, "%s::%s", process->name->text, operation->signature.name->text),
                  operation);
    parse_inline_definitions(unit, item);
    note_routines(unit, process);
}

// A loop's body becomes a function, which follows the one that the loop stands in.
static void note_loop(struct unit *unit, struct item *item)
{
    struct routine *routine = item->routine;
    item->loop->number = unit->loop_count++;
    if (routine->has_loops)
        return;
    routine->has_loops = true;
    struct item *end = new_item(unit, ITEM_LOOP_BODIES, only(routine->brace->partner));
    end->routine = routine;
    keep_item(unit, end);
}

// The walk needs these names before the resolver runs, to know instances and C++ habits when it sees them.
static void note_name(struct unit *unit, struct item *item)
{
    if (item->kind == ITEM_PROCESS)
        note_process(unit, item);
    else if (item->kind == ITEM_DEFINITION && item->definition->is_leaf)
        note_leaf(unit, item->definition);
    else if (item->kind == ITEM_LOOP)
        note_loop(unit, item);
    if (item->kind != ITEM_TOKEN)
        return;
    if (!table_get(&unit->tokens, item->token->name->text))
        table_set(&unit->tokens, &unit->arena, item->token->name->text, item->token);
    for (struct declaration *member = item->token->members; member && !is_conditional(item->token->name);
         member = member->next)
        for (struct declarator *declarator = member->declarators; declarator; declarator = declarator->next)
            if (declares_open_array(declarator))
                table_set(&item->token->open_arrays, &unit->arena, declarator->name->text, declarator);
}

// Returns the last lexeme that it has dealt with.
static struct lexeme *take_construct(struct finder *finder, struct lexeme *first, enum item_kind kind)
{
    struct unit *unit = finder->unit;
    struct item *item = new_item(unit, kind, (struct span){first, end_of_construct(first, kind)});
    item->outer = finder->outer;
    item->routine = routine_at(finder, first);
    item->is_in_parentheses = first < finder->parentheses_end;
    struct lexeme *last = item->text.end - 1;
    if (is_declaration(kind))
        finder->declaration_start = is(last, "{") ? after(last) : last + 1;
    if (!is_well_placed(finder, item)) {
        unit->is_incomplete |= is_declaration(kind);
        return last;
    }
    reject_directives(unit, item->text);
    if (unit->is_incomplete || !(kind == ITEM_SHARED ? read_shared : parse_construct)(unit, item)) {
        unit->has_broken_definition |= kind == ITEM_DEFINITION;
        return last;
    }
    keep_item(unit, item);
    note_name(unit, item);
    finder->outer = item;
    finder->nesting++;
    return first;
}

// The walk

static void visit_c_text(struct finder *finder, struct lexeme *at)
{
    struct unit *unit = finder->unit;
    if (is_word(at) && unit->tokens.count && !unit->is_incomplete)
        check_word(unit, at);
    if (finder->outer || at < finder->declaration_start || !is_at_file_scope(at))
        return;
    if (is_word(at) && reject_near_declaration(unit, at))
        unit->is_incomplete = true;
    note_c_declaration(unit, at, &finder->declaration_start);
}

static void visit_directive(struct finder *finder, struct lexeme *at)
{
    if (at->directive->kind == DIRECTIVE_INCLUDE && has_extension(at->directive->file_name, ".ph"))
        include_header(finder->unit, at);
    if (at == finder->declaration_start)
        finder->declaration_start++;
}

void find_constructs(struct unit *unit, struct source *source)
{
    struct finder finder = {.unit = unit, .declaration_start = source->lexemes.first, .routine = unit->last_routine};
    finder.parentheses_end = source->lexemes.first;
    for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        for (; finder.outer && at >= finder.outer->text.end; finder.nesting--)
            finder.outer = finder.outer->outer;
        if (is(at, "(") && at >= finder.parentheses_end)
            finder.parentheses_end = after(at);

        enum item_kind kind;
        if (at->kind == LEXEME_DIRECTIVE) {
            visit_directive(&finder, at);
        } else if (at->item && at->item->kind == ITEM_DEFINITION) { // one that its process has made
            finder.outer = at->item;
            finder.nesting++;
        } else if (is_word(at) && classify(&finder, at, &kind)) {
            at = take_construct(&finder, at, kind);
        } else {
            visit_c_text(&finder, at);
        }
    }
}
