// The rules for `parallel for`. Its body moves out of its function, so it sees only what the clauses name.
#include "check/check.h"

struct viewer {
    struct unit *unit;
    const struct item *item;
    struct table reported;
};

static bool is_outside(const struct viewer *viewer, const struct lexeme *word)
{
    const struct local *local = word->local;
    return local && (!local->name->source || local->name < viewer->item->text.first) &&
           !table_get(&viewer->unit->macros, word->text);
}

static bool is_first_report(struct viewer *viewer, struct lexeme *word)
{
    bool is_first = !table_get(&viewer->reported, word->text);
    table_set(&viewer->reported, &viewer->unit->arena, word->text, word);
    return is_first;
}

static void reject_unseen(struct viewer *viewer, struct lexeme *word, const char *part)
{
    struct unit *unit = viewer->unit;
    const struct parallel_for *loop = viewer->item->loop;
    const struct local *local = word->local;
    if (!is_first_report(viewer, word))
        return;
    error_at(unit, only(word), "%s of a 'parallel for' cannot see '%s', since no clause names it", part, word->text);
    if (!wants_hints(unit))
        return;
    bool has_members = is(word + 1, "->") || (local->declaration && flaw_in(unit, local->declaration));
    if (has_members) {
        hint(unit, "copy the members that it needs into variables before the loop, and name those: 'in (int n, const "
                   "double x[i])'");
    } else if (local->declaration) {
        const char *clause = clause_for(unit, loop, word, local->declaration, local->declarator);
        hint(unit, "add '%s'%s", clause, starts_with(clause, "reduce") ? ", or declare it inside the body" : "");
        if (word > loop->body)
            fix(unit, (struct span){loop->body, loop->body}, "%s ", clause);
    } else if (local->name->source) {
        note_at(unit, only(local->name), "move this declaration to file scope");
    }
}

static const struct capture *capture_named(const struct capture *list, const struct lexeme *word)
{
    while (list && !is(list->name, word->text))
        list = list->next;
    return list;
}

static void check_clause_words(struct viewer *viewer, const struct capture *capture)
{
    struct span text = capture->declaration->text;
    for (struct lexeme *at = text.first; at < text.end; at++) {
        const struct capture *named =
            at == capture->name || !is_plain_name(at) ? NULL : capture_named(viewer->item->loop->captures, at);
        if (named && (named->name > at || named == capture || named->use == USE_REDUCE || named->use == USE_OUT)) {
            error_at(viewer->unit, only(at),
                     "a section sees only the values and sections that the loop reads, and that are named before it");
            note_at(viewer->unit, only(named->name), "'%s' is named here", at->text);
        } else if (at != capture->name && is_outside(viewer, at)) {
            reject_unseen(viewer, at, "a clause");
        }
    }
}

static void check_is_not_changed(struct viewer *viewer, struct lexeme *word)
{
    static const struct declaration plain;
    struct unit *unit = viewer->unit;
    const struct parallel_for *loop = viewer->item->loop;
    const struct capture *capture = word->local->capture;
    bool is_own_input = capture && capture->use == USE_IN && capture->name < loop->body;
    if (word->local->name == loop->loop->variable && access_at(unit, word, &plain, 0) == ACCESS_CHANGE) {
        error_at(unit, only(word), "the body of a 'parallel for' cannot change '%s'", word->text);
        hint(unit, "work on a copy of it");
    } else if (is_own_input &&
               access_at(unit, word, capture->declaration, dimensions_of(word->local->declarator)) == ACCESS_CHANGE) {
        error_at(unit, only(word), "'%s' is named in 'in', so the body only reads it", word->text);
        hint(unit, capture->section ? "name it in 'inout' or 'out'" : "name it in 'reduce', or work on a copy of it");
    }
}

static void check_words(struct viewer *viewer)
{
    const struct parallel_for *loop = viewer->item->loop;
    struct span type = is_auto(loop->loop) ? loop->loop->start : loop->loop->type, body = inside(loop->body);
    for (struct lexeme *at = type.first; at < type.end; at++) {
        if (is_outside(viewer, at)) {
            error_at(viewer->unit, only(at), "the type of '%s' must be known outside this function",
                     loop->loop->variable->text);
            hint(viewer->unit, "write it out, as in 'long %s'", loop->loop->variable->text);
        }
    }
    for (const struct capture *capture = loop->captures; capture; capture = capture->next)
        check_clause_words(viewer, capture);
    for (struct lexeme *at = body.first; at < body.end; at++) {
        if (is_outside(viewer, at))
            reject_unseen(viewer, at, "the body");
        else if (at->local)
            check_is_not_changed(viewer, at);
    }
}

void read_parallel_for(struct unit *unit, struct parallel_for *loop)
{
    read_modifiers(unit, &loop->modifiers, "ordered retry", "a 'parallel for'");
    bool is_counted = read_loop(unit, loop->loop) && read_counted_loop(unit, loop->loop, "a 'parallel for'");
    loop->is_whole = read_clauses(unit, loop) && is_counted;
}

void check_parallel_for(struct unit *unit, const struct item *item)
{
    const struct parallel_for *loop = item->loop;
    reject_openmp_pragmas(unit, item);
    check_loop_jumps(unit, loop->body);
    check_ending(unit, item, loop->ending);
    int errors_before = unit->error_count;
    if (loop->is_whole)
        check_clauses(unit, loop);
    if (loop->is_whole && unit->error_count == errors_before)
        check_words(&(struct viewer){.unit = unit, .item = item});
}
