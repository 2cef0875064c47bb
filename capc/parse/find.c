// Walks a source's C text, finds where CAP's constructs start and end, and hands each to the parser.
//
// No word is reserved, so a construct is known by a few lexemes that could not stand together in C: `token Name {`,
// `operation Type ::`, `call Name .`. On the way, this notes the C declarations that the checks will ask about.
#include "base/files.h"
#include "check/check.h"

struct finder {
    struct unit *unit;
    struct lexeme *declaration_start; // of the C declaration in progress at file scope
    struct item *outer;
    int nesting;
    struct lexeme *parentheses_end; // of the outermost open parenthesis
};

// Where brackets cannot be counted, a line that is not indented is taken to be at file scope.
static bool is_at_file_scope(const struct lexeme *at)
{
    if (at->depth == 0 || !at->source->hides_brackets)
        return at->depth == 0;
    while (at[-1].line == at->line && (is_word(at - 1) || is(at - 1, "*")))
        at--;
    return at->offset == 0 || at->source->text[at->offset - 1] == '\n';
}

// Where constructs start and end

static bool starts_type_declaration(struct lexeme *at)
{
    return is_word(at + 1) && is(at + 2, "{") && !is_any(at - 1, "struct union enum");
}

static bool starts_definition(struct lexeme *at)
{
    if (is(at, "leaf") && is(at + 1, "operation") && is_word(at + 2) && !is_any(at + 2, "__attribute__ asm __asm__"))
        return true;
    bool lacks_owner = is_any(at + 2, "in out") && is_word(at + 3) && is(at + 4, "*");
    return (is(at, "operation") || is(at, "leaf")) && is_word(at + 1) && (is_any(at + 2, ":: . {") || lacks_owner) &&
           !is_any(at - 1, "struct union enum");
}

static bool starts_instances(struct unit *unit, struct lexeme *at)
{
    struct lexeme *type = is_any(at, "static extern") ? at + 1 : at;
    struct process *process = table_get(&unit->processes, type->text);
    if (!process || !is_word(type + 1) || is_any(at - 1, "typedef struct const _Thread_local"))
        return false;
    if (process->members)
        return true;
    return is_at_file_scope(at) && is_any(type + 2, "; ,"); // a real thread's type is a C type too
}

static bool starts_call(struct unit *unit, struct lexeme *at)
{
    if (!is_word(at + 1) || is_any(at - 1, "struct union enum"))
        return false;
    bool could_be_declaration = is_any(at + 2, "; , = [ ( ) : __attribute__ asm __asm__") || is_qualifier(at + 1) ||
                                table_get(&unit->macros, at->text);
    struct lexeme *following = is_any(at + 2, "( [") ? after(at + 2) : at + 2;
    if (following > at + 2 && is_any(following, ". in out") && at->depth > 0)
        return true;
    return is_any(at + 2, ". :: ->") || (!could_be_declaration && (is_any(at + 2, "in out") || unit->processes.count));
}

static bool classify(const struct finder *finder, struct lexeme *at, enum item_kind *kind)
{
    struct unit *unit = finder->unit;
    bool may_declare = !finder->outer || finder->outer->kind == ITEM_CALL;
    if (may_declare && is(at, "token") && starts_type_declaration(at))
        *kind = ITEM_TOKEN;
    else if (may_declare && is(at, "process") && starts_type_declaration(at))
        *kind = ITEM_PROCESS;
    else if (may_declare && starts_definition(at))
        *kind = ITEM_DEFINITION;
    else if (is(at, "call") && starts_call(unit, at))
        *kind = ITEM_CALL;
    else if (is(at, "cap_count") && is(at + 1, "("))
        *kind = ITEM_COUNT;
    else if (is(at, "cap_set_count") && is(at + 1, "("))
        *kind = ITEM_SET_COUNT;
    else if (unit->processes.count && !finder->outer && starts_instances(unit, at))
        *kind = ITEM_INSTANCES;
    else
        return false;
    return true;
}

// Runs to the first of `stops`, and takes it, but never leaves the enclosing brackets.
static struct lexeme *end_after(struct lexeme *at, const char *stops)
{
    while (at->kind != LEXEME_EDGE && !is_closer(at) && !is_any(at, stops))
        at = after(at);
    return is_any(at, stops) ? at + 1 : at;
}

static struct lexeme *end_of_construct(struct lexeme *first, enum item_kind kind)
{
    struct lexeme *end;
    switch (kind) {
    case ITEM_TOKEN:
    case ITEM_PROCESS:
        end = after(first + 2);
        return is(end, ";") ? end + 1 : end;
    case ITEM_DEFINITION:
        end = end_after(first, "{ ;");
        return is(first, "leaf") ? end : after(end - 1);
    case ITEM_CALL:
        end = end_after(first, "; else");
        return is(end - 1, "else") && is(end, "{") ? after(end) : end;
    case ITEM_INSTANCES:
        return end_after(first, ";");
    default:
        return after(first + 1);
    }
}

// Taking them

static bool is_declaration(enum item_kind kind)
{
    return kind == ITEM_TOKEN || kind == ITEM_PROCESS || kind == ITEM_INSTANCES || kind == ITEM_DEFINITION;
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
        error_at(unit, only(first), "'%s' belongs inside a function", first->text);
    } else {
        return true;
    }
    return false;
}

static void reject_directives(struct unit *unit, const struct item *item)
{
    struct lexeme *end = item->text.end;
    if (item->kind == ITEM_CALL && is(end - 1, "}") && end[-1].partner)
        end = end[-1].partner;
    for (struct lexeme *at = item->text.first; at < end; at++) {
        if (at->kind == LEXEME_DIRECTIVE) {
            error_at(unit, only(at), "a directive cannot stand inside a CAP construct");
            hint(unit, "put the whole declaration or statement under the conditional, or use a macro in its C text");
            unit->is_incomplete = true;
            return;
        }
    }
}

// The walk needs these names before the resolver runs, to know instances and C++ habits when it sees them.
static void note_name(struct unit *unit, const struct item *item)
{
    if (item->kind == ITEM_PROCESS && !table_get(&unit->processes, item->process->name->text))
        table_set(&unit->processes, &unit->arena, item->process->name->text, item->process);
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
    item->is_in_parentheses = first < finder->parentheses_end;
    struct lexeme *last = item->text.end - 1;
    if (is_declaration(kind))
        finder->declaration_start = is(last, "{") ? after(last) : last + 1;
    if (!is_well_placed(finder, item)) {
        unit->is_incomplete |= is_declaration(kind);
        return last;
    }
    reject_directives(unit, item);
    if (unit->is_incomplete || !parse_construct(unit, item)) {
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
    struct finder finder = {.unit = unit, .declaration_start = source->lexemes.first};
    finder.parentheses_end = source->lexemes.first;
    for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        for (; finder.outer && at >= finder.outer->text.end; finder.nesting--)
            finder.outer = finder.outer->outer;
        if (is(at, "(") && at >= finder.parentheses_end)
            finder.parentheses_end = after(at);

        enum item_kind kind;
        if (at->kind == LEXEME_DIRECTIVE) {
            visit_directive(&finder, at);
        } else if (is_word(at) && classify(&finder, at, &kind)) {
            at = take_construct(&finder, at, kind);
        } else {
            visit_c_text(&finder, at);
        }
    }
}
