// The body of a `parallel for` and an `every` block are left only at their end.
#include "check/check.h"
#include "parse/c_statements.h"

static struct table labels_in(struct unit *unit, struct span block)
{
    struct table labels = {0};
    for (struct lexeme *at = block.first; at < block.end; at++)
        if (is(at + 1, ":") && !is_any(at - 1, "? case"))
            table_set(&labels, &unit->arena, at->text, at);
    return labels;
}

static bool starts_c_loop(struct lexeme *at)
{
    bool is_macro = is_word(at) && is(at + 1, "(") && is(after(at + 1), "{") && !is_any(at, "if switch every");
    return is_any(at, "for while do") || is_macro;
}

static void reject_jump(struct unit *unit, struct lexeme *jump, bool is_loop)
{
    error_at(unit, only(jump), "'%s' cannot leave %s", jump->text,
             is_loop ? "the body of a 'parallel for'" : "an 'every' block");
    if (is_loop)
        hint(unit, "'continue' ends this iteration, cap_fail ends the loop, and a 'shared max' hint can tell the "
                   "others to skip their work");
    else
        hint(unit, "call cap_cancel() here, and jump in the 'else' block");
}

static void check_jumps(struct unit *unit, struct lexeme *brace, bool is_loop)
{
    struct span block = inside(brace);
    struct table labels = labels_in(unit, block);
    struct lexeme *breaks_until = brace, *continues_until = is_loop ? block.end : brace;
    for (struct lexeme *at = block.first; at < block.end; at++) {
        if (!is_word(at))
            continue;
        if (at->item && at->item->kind == ITEM_LOOP) {
            at = at->item->loop->body->partner; // it has a check of its own
        } else if (starts_c_loop(at) || is(at, "switch")) {
            if (at >= breaks_until)
                breaks_until = end_of_statement(at);
            if (at >= continues_until && !is(at, "switch"))
                continues_until = end_of_statement(at);
        } else if (is(at, "return") || (is(at, "break") && at >= breaks_until) ||
                   (is(at, "continue") && at >= continues_until) ||
                   (is(at, "goto") && is_word(at + 1) && !table_get(&labels, at[1].text))) {
            reject_jump(unit, at, is_loop);
        }
    }
}

void check_loop_jumps(struct unit *unit, struct lexeme *body)
{
    check_jumps(unit, body, true);
}

void check_ending(struct unit *unit, const struct item *item, struct ending ending)
{
    const struct item *outer = item->outer;
    if (outer && (outer->kind == ITEM_CALL || outer->kind == ITEM_LOOP) &&
        contains(group((outer->kind == ITEM_CALL ? outer->call->ending : outer->loop->ending).every_block),
                 item->text.first)) {
        error_at(unit, only(item->text.first), "an 'every' block cannot start a %s",
                 item->kind == ITEM_CALL ? "call" : "'parallel for'");
        hint(unit, "it runs while its own call lasts: read a 'shared min' or 'shared max' hint there");
    }
    if (!ending.every_block)
        return;
    if (is_empty(inside(ending.interval)))
        error_at(unit, group(ending.interval), "'every' needs a number of seconds here");
    check_jumps(unit, ending.every_block, false);
}
