// Follows paths such as `Farm.Node[i].Disk[0].Read` to their threads and operations.
#include "base/diagnostics.h"
#include "check/resolve.h"

enum { MOST_NAMES_LISTED = 8 };

static bool is_declared_yet(struct resolver *resolver, struct process *process, struct lexeme *use)
{
    if (process->order < resolver->item->order)
        return true;
    error_at(resolver->unit, only(use), "'%s' is used before its process, '%s', is declared", use->text,
             process->name->text);
    note_at(resolver->unit, only(process->name), "move this declaration above its first use");
    return false;
}

static void list_name(struct text *list, int *count, const char *name)
{
    if (++*count <= MOST_NAMES_LISTED + 1)
        text_format(list, "%s%s", list->length ? ", " : "", *count <= MOST_NAMES_LISTED ? name : "...");
}

static void reject_unknown_member(struct unit *unit, struct process *owner, struct lexeme *name)
{
    error_at(unit, only(name), "'%s' has no subprocess '%s'", owner->name->text, name->text);
    if (!wants_hints(unit))
        return;
    struct guess guess = {.wrong = name->text};
    struct text list = {0};
    int count = 0;
    struct member *of_that_type = NULL;
    for (struct member *member = owner->members; member; member = member->next) {
        list_name(&list, &count, member->name->text);
        if (is(member->type_name, name->text))
            of_that_type = member;
    }
    const char *names = text_finish(&list, &unit->arena);
    offer_names(unit, &guess, &owner->members_by_name);
    if (of_that_type)
        hint(unit, "'%s' is a type; did you mean '%s'?", name->text, of_that_type->name->text);
    else if (table_get(&unit->instances, name->text))
        hint(unit, "in a schedule, a path starts below the operation's own thread: leave out '%s.'", name->text);
    else if (!owner->members)
        hint(unit, "'%s' is a real thread, so a path ends there", owner->name->text);
    else if (!hint_guess(unit, &guess))
        hint(unit, "its subprocesses are %s", names);
}

static struct member *member_with_operation(const struct process *owner, const char *name)
{
    for (struct member *member = owner->members; member; member = member->next)
        if (member->type && table_get(&member->type->operations_by_name, name))
            return member;
    return NULL;
}

static void reject_unknown_operation(struct unit *unit, struct process *owner, struct lexeme *name)
{
    error_at(unit, only(name), "'%s' has no operation '%s'", owner->name->text, name->text);
    if (!wants_hints(unit))
        return;
    struct guess guess = {.wrong = name->text};
    struct text list = {0};
    int count = 0;
    for (struct operation *operation = owner->operations; operation; operation = operation->next)
        list_name(&list, &count, operation->signature.name->text);
    const char *names = text_finish(&list, &unit->arena);
    offer_names(unit, &guess, &owner->operations_by_name);
    struct member *below = member_with_operation(owner, name->text);
    if (below && is(name - 1, "::"))
        hint(unit, "it is an operation of '%s': write '%s::%s'", below->type_name->text, below->type_name->text,
             name->text);
    else if (below)
        hint(unit, "it is an operation of '%s': write '%s%s.%s'", below->type_name->text, below->name->text,
             below->size ? "[index]" : "", name->text);
    else if (table_get(&owner->members_by_name, name->text))
        hint(unit, "'%s' is a subprocess: name one of its operations after it", name->text);
    else if (!hint_guess(unit, &guess))
        note_at(unit, only(owner->name), "declare it here, under 'operations:'%s%s", count ? "; so far there are " : "",
                names);
}

struct operation *find_operation(struct resolver *resolver, struct process *owner, struct lexeme *name)
{
    for (struct process *process = owner; process; process = process->alternative) {
        struct operation *operation = table_get(&process->operations_by_name, name->text);
        if (operation)
            return is_declared_yet(resolver, process, name) ? operation : NULL;
    }
    if (!owner->is_broken)
        reject_unknown_operation(resolver->unit, owner, name);
    return NULL;
}

static struct process *take_hop(struct resolver *resolver, struct process *owner, struct hop *hop)
{
    for (struct process *process = owner; process; process = process->alternative) {
        struct member *member = table_get(&process->members_by_name, hop->name->text);
        if (!member)
            continue;
        if (!is_declared_yet(resolver, process, hop->name))
            return NULL;
        hop->owner = process;
        hop->member = member;
        return member->type;
    }
    if (!owner->is_broken)
        reject_unknown_member(resolver->unit, owner, hop->name);
    return NULL;
}

// Finds `Type name;`.
static struct lexeme *type_at_file_scope(const struct lexeme *name)
{
    for (struct lexeme *at = name->source->lexemes.first; at < name->source->lexemes.end; at = after(at))
        if (is_word(at) && is(at + 1, name->text) && is(at + 2, ";"))
            return at;
    return NULL;
}

static void note_unknown_type(struct unit *unit, struct lexeme *type)
{
    struct guess guess = {.wrong = type->text};
    offer_names(unit, &guess, &unit->processes);
    note_at(unit, only(type), "'%s' is not a process type", type->text);
    hint_guess(unit, &guess);
}

static void reject_unknown_instance(struct unit *unit, struct lexeme *name)
{
    error_at(unit, only(name), "'%s' is not an instance", name->text);
    if (!wants_hints(unit))
        return;
    for (size_t i = 0; i < unit->instances.room; i++) {
        const struct instance *instance = unit->instances.entries[i].value;
        if (instance && is(instance->type_name, name->text)) {
            hint(unit, "'%s' is a type; did you mean '%s'?", name->text, instance->name->text);
            return;
        }
        if (instance && table_get(&instance->type->members_by_name, name->text)) {
            hint(unit, "outside a schedule, a path starts at an instance: write '%s.%s'", instance->name->text,
                 name->text);
            return;
        }
    }
    struct guess guess = {.wrong = name->text};
    offer_names(unit, &guess, &unit->instances);
    struct lexeme *type = type_at_file_scope(name);
    if (type && table_get(&unit->processes, type->text))
        note_at(unit, only(type + 1), "an instance is declared after its process type, and before its first use");
    else if (type)
        note_unknown_type(unit, type);
    else if (table_get(&unit->processes, name->text))
        hint(unit, "'%s' is a type: declare an instance at file scope, as in '%s Name;'", name->text, name->text);
    else if (!hint_guess(unit, &guess))
        hint(unit, "declare it at file scope before this use, as in 'ProcessT %s;'", name->text);
}

// Takes the instance off the front of the path's hops.
static struct process *take_instance(struct unit *unit, struct path *path)
{
    struct hop *first = path->hops;
    path->instance = table_get(&unit->instances, first->name->text);
    if (!path->instance) {
        reject_unknown_instance(unit, first->name);
        return NULL;
    }
    if (first->index)
        error_at(unit, group(first->index), "instance '%s' is not an array, so it takes no index", first->name->text);
    path->hops = first->next;
    return path->instance->type;
}

void resolve_path(struct resolver *resolver, struct path *path, struct process *start)
{
    path->target = start ? start : take_instance(resolver->unit, path);
    for (struct hop *hop = path->hops; hop && path->target; hop = hop->next)
        path->target = take_hop(resolver, path->target, hop);
}

void resolve_thread(struct resolver *resolver, struct path *path, struct process *start)
{
    struct hop *first = path->hops;
    bool is_word_alone = first && !first->index && !first->next && is_any(first->name, "here caller member");
    for (const struct process *process = start; process && is_word_alone; process = process->alternative)
        is_word_alone = !table_get(&process->members_by_name, first->name->text);
    if (!is_word_alone) {
        resolve_path(resolver, path, start);
        return;
    }
    path->kind = is(first->name, "here") ? PATH_HERE : is(first->name, "caller") ? PATH_CALLER : PATH_MEMBER;
    path->hops = NULL;
    if (path->kind == PATH_MEMBER && !resolver->members) {
        error_at(resolver->unit, path->text, "'member' names a thread only in the schedule of a team");
        hint(resolver->unit, "name the thread, as in 'Worker[i]', or put 'team (Worker[*])' before the 'indexed'");
    } else if (path->kind == PATH_MEMBER) {
        path->team = resolver->members;
        path->target = path->team->target;
    }
}

static void resolve_step_path(struct resolver *resolver, struct path *path, struct process *start)
{
    resolve_thread(resolver, path, start);
    bool is_caller = path->kind == PATH_CALLER ||
                     (path->kind == PATH_MEMBER && resolver->members && resolver->members->kind == PATH_CALLER);
    if (is_caller || path->kind == PATH_HERE) {
        error_at(resolver->unit, path->text, "'%s' is a home, for splits and merges, and has no operations",
                 is_caller ? "caller" : "here");
        hint(resolver->unit, "run the operation on one of the subprocesses");
    }
}

void resolve_invocation(struct resolver *resolver, struct invocation *invocation, struct process *start)
{
    if (!start && !invocation->path.hops) {
        error_at(resolver->unit, only(invocation->name), "a call names an instance and an operation");
        hint(resolver->unit, "write 'call Instance.Operation in input out output;'");
        return;
    }
    (start ? resolve_step_path : resolve_path)(resolver, &invocation->path, start);
    if (invocation->path.target)
        invocation->operation = find_operation(resolver, invocation->path.target, invocation->name);
    if (invocation->operation && !invocation->operation->first_use && !is_conditional(invocation->name))
        invocation->operation->first_use = invocation->name;
}

// In a schedule, the operation's own subprocesses come before the instances.
void resolve_count(struct resolver *resolver, struct path *path)
{
    const struct item *outermost = resolver->item;
    while (outermost->outer && outermost->kind != ITEM_DEFINITION)
        outermost = outermost->outer;
    if (outermost->kind != ITEM_DEFINITION) {
        resolve_path(resolver, path, NULL);
    } else if (outermost->definition->operation) {
        struct process *owner = outermost->definition->operation->owner;
        const char *first = path->hops->name->text;
        bool names_instance =
            !table_get(&owner->members_by_name, first) && table_get(&resolver->unit->instances, first);
        resolve_path(resolver, path, names_instance ? NULL : owner);
    }
}
