// The rules for indices and arguments, for `call`, and for cap_count and cap_set_count.
#include "check/check.h"

static void check_index_fits_member(struct unit *unit, const struct hop *hop)
{
    const char *name = hop->name->text;
    if (hop->member->size && !hop->index) {
        error_at(unit, only(hop->name), "'%s' is an array of threads, so it needs an index", name);
        bool is_real = hop->member->type && !hop->member->type->members;
        hint(unit,
             is_real ? "write '%s[index]' for one of them, or '%s[*]' for whichever is free" : "write '%s[index]'",
             name, name);
        if (is_real)
            fix(unit, only(hop->name), "%s[*]", name);
    } else if (!hop->member->size && hop->index) {
        error_at(unit, group(hop->index), "'%s' is a single thread, so it takes no index", name);
        note_at(unit, only(hop->member->name), "remove the index, or declare an array here");
        fix(unit, group(hop->index), "%s", "");
    } else if (hop->index && is_empty(inside(hop->index))) {
        error_at(unit, group(hop->index), "the index of '%s' is missing", name);
        hint(unit, "write '%s[index]', or '%s[*]' for whichever is free", name, name);
    }
}

static void check_any_index_is_on_real_threads(struct unit *unit, const struct hop *hop)
{
    if (!is_any_index(hop->index) || !hop->member->size || !hop->member->type || !hop->member->type->members)
        return;
    error_at(unit, group(hop->index), "'[*]' chooses among real threads, but '%s' is an array of high-level threads",
             hop->name->text);
    hint(unit, "give an index; 'flow_control(n)' with '%s[cap_fcindex0 %% cap_count(%s)]' balances the load",
         hop->name->text, hop->name->text);
}

void check_indices(struct unit *unit, const struct path *path, bool may_name_all)
{
    const struct hop *any = NULL, *all = NULL;
    for (const struct hop *hop = path->hops; hop && hop->member; hop = hop->next) {
        check_index_fits_member(unit, hop);
        check_any_index_is_on_real_threads(unit, hop);
        any = is_any_index(hop->index) ? hop : any;
        all = is_all_index(hop->index) ? hop : all;
        if (hop->index && is(hop->index + 1, "...")) {
            error_at(unit, group(hop->index), "every thread of an array is written '[..]', with two dots");
            fix(unit, group(hop->index), "[..]");
        }
    }
    if (all && !may_name_all) {
        error_at(unit, group(all->index), "'[..]' names every thread, but this needs one");
        hint(unit, "give an index, or write '[*]' to let the runtime choose");
    } else if (all && any) {
        error_at(unit, group(any->index), "'[*]' cannot stand in a path with '[..]'");
        hint(unit, "give an index, or write '[..]' here too");
    }
}

static void check_broadcast(struct unit *unit, const struct invocation *invocation)
{
    const struct hop *all = invocation->path.hops;
    while (all && !is_all_index(all->index))
        all = all->next;
    const struct operation *operation = invocation->operation;
    token_type output = known_type(unit, port_type(operation->signature.out));
    if (all && operation->owner->members) {
        error_at(unit, only(invocation->name), "'[..]' runs a leaf, but '%s' is a parallel operation",
                 invocation->name->text);
        hint(unit, "go on down to the real threads, or use 'indexed (int i = 0; i < cap_count(%s); i++) parallel'",
             all->name->text);
    } else if (all && types_differ(output, VOID_TYPE)) {
        error_at(unit, only(invocation->name), "'[..]' ends with no token, but '%s' gives '%s'", invocation->name->text,
                 output);
        hint(unit, "to merge the outputs, use 'indexed (int i = 0; i < cap_count(%s); i++) parallel (cap_share, ...)'",
             all->name->text);
    }
}

static void check_argument_count(struct unit *unit, const struct invocation *invocation)
{
    const struct signature *signature = &invocation->operation->signature;
    int given = count_arguments(invocation->arguments), wanted = count_declarations(signature->parameters);
    if (given == wanted)
        return;
    error_at(unit, invocation->arguments ? group(invocation->arguments) : only(invocation->name),
             "'%s' takes %d argument%s, but is given %d", invocation->name->text, wanted, plural(wanted), given);
    note_at(unit, signature->text, "it is declared here");
}

void check_invocation(struct unit *unit, const struct invocation *invocation)
{
    check_indices(unit, &invocation->path, true);
    if (!invocation->operation)
        return;
    check_argument_count(unit, invocation);
    check_broadcast(unit, invocation);
}

// Calls

// The token that a local variable points to, if its declaration is plain to see. The C compiler checks the rest.
static token_type type_of_variable(const struct unit *unit, struct lexeme *use)
{
    enum { FURTHEST = 300 };
    struct lexeme *at = use - 1;
    for (int looked = 0; looked < FURTHEST && at->depth > 0 && at->kind != LEXEME_DIRECTIVE; looked++, at--) {
        if (is(at, "}") && at->partner)
            at = at->partner;
        if (!is(at, use->text) || is_any(at - 1, ". -> in out"))
            continue;
        bool is_in_scope = at->depth <= use->depth && !is_any(at - 3, "( , const");
        bool is_declared = is(at - 1, "*") && is_any(at + 1, "= ; ,") && table_get(&unit->tokens, at[-2].text);
        return is_declared && is_in_scope ? at[-2].text : NULL;
    }
    return NULL;
}

static token_type evident_type(const struct unit *unit, struct span expression)
{
    struct lexeme *first = expression.first;
    if (is(first, "cap_new") && is(first + 1, "(") && after(first + 1) == expression.end)
        return known_type(unit, first[2].text);
    bool is_variable = is_word(first) && first + 1 == expression.end && !table_get(&unit->macros, first->text);
    return is_variable ? type_of_variable(unit, first) : NULL;
}

static void check_call_port(struct unit *unit, const struct call *call, bool is_input)
{
    const struct signature *signature = &call->invocation.operation->signature;
    struct span given = is_input ? call->input : call->output;
    token_type wanted = known_type(unit, port_type(is_input ? signature->in : signature->out));
    const char *name = signature->name->text, *verb = is_input ? "takes" : "gives";
    if (is_empty(given) && types_differ(wanted, VOID_TYPE)) {
        error_at(unit, only(call->invocation.name), "'%s' %s '%s', but this call has no '%s'", name, verb, wanted,
                 is_input ? "in" : "out");
        hint(unit,
             is_input ? "add 'in cap_new(%s)', or another expression of that type"
                      : "declare '%s *result;' and add 'out result'",
             wanted);
    } else if (!is_empty(given) && types_differ(wanted, evident_type(unit, given))) {
        error_at(unit, given, "'%s' %s %s, but this is '%s *'", name, verb, describe_type(unit, wanted),
                 evident_type(unit, given));
        note_at(unit, signature->text, "it is declared here");
    } else if (!is_input && !is_empty(given) && is(given.first, "&")) {
        error_at(unit, only(given.first), "'out' takes the variable itself: remove the '&'");
        fix(unit, only(given.first), "%s", "");
    }
}

void check_call(struct unit *unit, const struct item *item)
{
    const struct call *call = item->call;
    check_invocation(unit, &call->invocation);
    if (call->invocation.operation) {
        check_call_port(unit, call, true);
        check_call_port(unit, call, false);
    }
    check_ending(unit, item, call->ending);
    if (item->outer && item->outer->kind == ITEM_DEFINITION)
        error_at(unit, only(item->text.first), "a 'call' cannot stand in a schedule: name the operation as a step");
}

// Counts

static void check_counted_array(struct unit *unit, const struct item *item, const struct hop *last)
{
    const char *name = last->name->text;
    if (!last->member->size) {
        error_at(unit, only(last->name), "'%s' is a single thread, not an array", name);
    } else if (last->index) {
        error_at(unit, group(last->index), "%s takes the whole array: remove this index", item->text.first->text);
    } else if (item->kind == ITEM_SET_COUNT && !is_open_array(last->member)) {
        error_at(unit, only(last->name), "'%s' has a fixed size", name);
        note_at(unit, group(last->member->size), "to size it when the program starts, declare it as '%s[]'", name);
    }
}

void check_count(struct unit *unit, const struct item *item)
{
    const struct path *path = &item->count->path;
    if (path->instance && !path->hops)
        error_at(unit, path->text, "'%s' is an instance: name one of its arrays of threads",
                 path->instance->name->text);
    if (item->kind == ITEM_SET_COUNT && path->target && !path->instance)
        error_at(unit, only(item->text.first), "cap_set_count belongs before the first call, not in a schedule");
    for (const struct hop *hop = path->hops; hop && hop->member; hop = hop->next) {
        if (!hop->next)
            check_counted_array(unit, item, hop);
        else if (item->kind == ITEM_COUNT && hop->index && !has_expression(hop->index))
            error_at(unit, group(hop->index), "cap_count needs an index here: the elements' arrays may differ in size");
        else if (is_all_index(hop->index))
            error_at(unit, group(hop->index), "in cap_set_count, every element is written '[*]'");
        else
            check_index_fits_member(unit, hop);
    }
}
