// Binds each name in a CAP construct to its declaration, in the order in which the C compiler will meet them.
#include "check/resolve.h"

#include "base/diagnostics.h"

// Two declarations may share a name if the preprocessor could choose between them.
static bool clashes(const struct lexeme *old, const struct lexeme *new)
{
    return (old->source == new->source && old->branch == new->branch) || (!is_conditional(old) && !is_conditional(new));
}

static void reject_duplicate(struct unit *unit, const char *kind, struct lexeme *old, struct lexeme *new)
{
    if (old == new || !clashes(old, new))
        return;
    error_at(unit, only(new), "%s '%s' is defined twice", kind, new->text);
    note_at(unit, only(old), "the first definition is here");
}

void reject_late_declaration(struct unit *unit, struct lexeme *use, struct lexeme *declaration)
{
    error_at(unit, only(use), "'%s' is used before it is declared", use->text);
    note_at(unit, only(declaration), "move this declaration above its first use");
}

// Tokens

void resolve_token_type(struct resolver *resolver, struct lexeme *type, bool may_come_later)
{
    struct unit *unit = resolver->unit;
    if (!type || is(type, "void") || table_get(&resolver->tokens, type->text))
        return;
    struct token *later = table_get(&unit->tokens, type->text);
    if (later) {
        if (!may_come_later)
            reject_late_declaration(unit, type, later->name);
        return;
    }
    error_at(unit, only(type), "'%s' is not a token", type->text);
    struct guess guess = {.wrong = type->text};
    offer_names(unit, &guess, &unit->tokens);
    if (is_basic_type(type))
        hint(unit, "only tokens travel: wrap the value, as in 'token NumberT { %s value; };'", type->text);
    else if (!hint_guess(unit, &guess))
        hint(unit, "declare it as 'token %s { ... };' in this file or in a .ph header", type->text);
}

static void declare_token(struct resolver *resolver, struct token *token)
{
    struct unit *unit = resolver->unit;
    struct token *old = table_get(&unit->tokens, token->name->text);
    reject_duplicate(unit, "token", old->name, token->name);
    struct process *namesake = table_get(&unit->processes, token->name->text);
    if (namesake)
        reject_duplicate(unit, "the name", namesake->name, token->name);
    table_set(&unit->tokens, &unit->arena, token->name->text, token);
    table_set(&resolver->tokens, &unit->arena, token->name->text, token);
}

// Threads

static struct process *find_process(struct unit *unit, struct lexeme *name)
{
    struct process *process = table_get(&unit->processes, name->text);
    if (process)
        return process;
    error_at(unit, only(name), "'%s' is not a process type", name->text);
    struct guess guess = {.wrong = name->text};
    offer_names(unit, &guess, &unit->processes);
    struct instance *instance = table_get(&unit->instances, name->text);
    if (instance)
        hint(unit, "'%s' is an instance; its type is '%s'", name->text, instance->type_name->text);
    else if (is_basic_type(name) || table_get(&unit->tokens, name->text))
        hint(unit, "data belongs in the 'variables:' section of a real thread");
    else if (!hint_guess(unit, &guess))
        hint(unit, "declare it as 'process %s { ... };' in this file or in a .ph header", name->text);
    return NULL;
}

static void index_process(struct unit *unit, struct process *process)
{
    for (struct member *member = process->members; member; member = member->next) {
        struct member *old = table_get(&process->members_by_name, member->name->text);
        if (old)
            reject_duplicate(unit, "subprocess", old->name, member->name);
        else
            table_set(&process->members_by_name, &unit->arena, member->name->text, member);
        member->type = find_process(unit, member->type_name);
    }
    for (struct operation *operation = process->operations; operation; operation = operation->next) {
        struct lexeme *name = operation->signature.name;
        struct operation *old = table_get(&process->operations_by_name, name->text);
        if (old)
            reject_duplicate(unit, "operation", old->signature.name, name);
        else
            table_set(&process->operations_by_name, &unit->arena, name->text, operation);
    }
}

static void declare_instances(struct unit *unit, struct instance *list);

static void declare_process(struct resolver *resolver, struct process *process)
{
    struct unit *unit = resolver->unit;
    struct process *last = table_get(&resolver->processes, process->name->text);
    if (last) {
        reject_duplicate(unit, "process", last->name, process->name);
        last->alternative = process;
    }
    table_set(&resolver->processes, &unit->arena, process->name->text, process);
    for (struct operation *operation = process->operations; operation; operation = operation->next) {
        resolve_token_type(resolver, operation->signature.in.type, true);
        resolve_token_type(resolver, operation->signature.out.type, true);
    }
    declare_instances(unit, process->instances);
}

static void declare_instances(struct unit *unit, struct instance *list)
{
    for (struct instance *instance = list; instance; instance = instance->next) {
        instance->type = table_get(&unit->processes, instance->type_name->text);
        struct instance *old = table_get(&unit->instances, instance->name->text);
        if (old && old->type != instance->type && clashes(old->name, instance->name)) {
            error_at(unit, only(instance->type_name), "instance '%s' was declared as '%s'", old->name->text,
                     old->type_name->text);
            note_at(unit, only(old->name), "it is declared here");
        } else if (old && !is_extern(old->storage) && !is_extern(instance->storage)) {
            reject_duplicate(unit, "instance", old->name, instance->name);
        }
        if (!old || is_extern(old->storage))
            table_set(&unit->instances, &unit->arena, instance->name->text, instance);
    }
}

static void declare_shared(struct resolver *resolver, struct shared *list)
{
    struct unit *unit = resolver->unit;
    struct lexeme *type = list->declaration->type_name;
    if (type && table_get(&unit->tokens, type->text))
        resolve_token_type(resolver, type, false);
    for (struct shared *shared = list; shared; shared = shared->next) {
        struct lexeme *name = shared->declarator->name;
        struct shared *old = table_get(&unit->shared, name->text);
        if (old && old->kind != shared->kind && clashes(old->declarator->name, name)) {
            error_at(unit, only(name), "'%s' was declared as another kind of shared value", name->text);
            note_at(unit, only(old->declarator->name), "it is declared here");
        } else if (old && !is_extern(old->storage) && !is_extern(shared->storage)) {
            reject_duplicate(unit, "shared", old->declarator->name, name);
        }
        if (!old || is_extern(old->storage))
            table_set(&unit->shared, &unit->arena, name->text, shared);
    }
}

// Operations

static void resolve_helper(struct resolver *resolver, struct helper *helper, const char *role)
{
    struct unit *unit = resolver->unit;
    if (is_any(helper->name, "void cap_copy cap_share"))
        return;
    struct function *function = table_get(&unit->functions, helper->name->text), *later = NULL;
    for (; function && function->order > resolver->item->order; function = function->earlier)
        later = function;
    helper->function = function;
    if (function)
        return;
    if (later) {
        reject_late_declaration(unit, helper->name, later->name);
        return;
    }
    error_at(unit, only(helper->name), "the %s function '%s' is not declared", role, helper->name->text);
    struct guess guess = {.wrong = helper->name->text};
    offer_names(unit, &guess, &unit->functions);
    guess_offer(&guess, "cap_copy");
    guess_offer(&guess, "cap_share");
    if (!hint_guess(unit, &guess))
        hint(unit, "declare it earlier in this file or in a .ph header; capc does not read .h files or expand macros");
}

static void resolve_schedule(struct resolver *resolver, struct step *schedule, struct process *owner);

static void resolve_branches(struct resolver *resolver, struct branch *branches, struct process *owner)
{
    for (struct branch *branch = branches; branch; branch = branch->next) {
        resolve_helper(resolver, &branch->split, "split");
        resolve_schedule(resolver, branch->body, owner);
        resolve_helper(resolver, &branch->merge, "merge");
    }
}

static void resolve_construct(struct resolver *resolver, struct construct *construct, struct process *owner)
{
    const struct path *outer_members = resolver->members;
    resolve_thread(resolver, &construct->home, owner);
    if (construct->split_thread)
        resolve_thread(resolver, construct->split_thread, owner);
    for (struct modifier *modifier = construct->modifiers.list; modifier && !construct->members;
         modifier = modifier->next) {
        if (!is(modifier->keyword, "team"))
            continue;
        resolve_thread(resolver, &modifier->path, owner);
        resolver->members = construct->members = &modifier->path;
        if (modifier->path.kind == PATH_HERE)
            error_at(resolver->unit, modifier->path.text,
                     "a team names its members' threads, as in 'team (Worker[*])'");
    }
    resolve_token_type(resolver, construct->result.type, false);
    resolve_branches(resolver, construct->branches, owner);
    resolver->members = outer_members;
}

static bool is_drop(const struct unit *unit, const struct invocation *invocation, const struct process *owner)
{
    if (!is(invocation->name, "drop") || invocation->path.hops || invocation->arguments)
        return false;
    for (owner = table_get(&unit->processes, owner->name->text); owner; owner = owner->alternative)
        if (table_get(&owner->operations_by_name, "drop"))
            return false;
    return true;
}

static void resolve_schedule(struct resolver *resolver, struct step *schedule, struct process *owner)
{
    for (struct step *step = schedule; step; step = step->next) {
        if (step->kind == STEP_INVOKE && is_drop(resolver->unit, &step->invocation, owner))
            step->kind = STEP_DROP;
        else if (step->kind == STEP_INVOKE)
            resolve_invocation(resolver, &step->invocation, owner);
        else if (step->kind == STEP_PARALLEL)
            resolve_construct(resolver, step->construct, owner);
        else if (step->kind == STEP_COLLECTIVE)
            resolve_branches(resolver, step->collective->sources, owner);
        if (step->collective && step->collective->combine.name)
            resolve_helper(resolver, &step->collective->combine, "combining");
        resolve_schedule(resolver, step->body, owner);
        resolve_schedule(resolver, step->otherwise, owner);
    }
}

static void resolve_definition(struct resolver *resolver, struct item *item)
{
    struct unit *unit = resolver->unit;
    struct definition *definition = item->definition;
    const struct signature *signature = &definition->signature;
    for (int i = 0; i < 2; i++) { // the process has reported the unknown types of its own definitions
        struct lexeme *type = i ? signature->out.type : signature->in.type;
        if (!item->outer || (type && table_get(&unit->tokens, type->text)))
            resolve_token_type(resolver, type, false);
    }
    struct operation *operation = definition->operation;
    struct process *owner = operation ? NULL : find_process(unit, definition->owner_name);
    if (owner)
        operation = find_operation(resolver, owner, signature->name);
    definition->operation = operation;
    if (!operation) {
        unit->has_broken_definition = true;
        return;
    }
    if (operation->definition)
        reject_duplicate(unit, "operation", operation->definition->definition->signature.name,
                         definition->signature.name);
    operation->definition = item;
    if (operation->owner->members)
        resolve_schedule(resolver, definition->schedule, operation->owner);
}

void resolve(struct unit *unit)
{
    struct resolver resolver = {.unit = unit};
    for (struct item *item = unit->items; item; item = item->next)
        if (item->kind == ITEM_PROCESS)
            index_process(unit, item->process);
    for (struct item *item = unit->items; item; item = item->next) {
        resolver.item = item;
        if (item->kind == ITEM_TOKEN)
            declare_token(&resolver, item->token);
        else if (item->kind == ITEM_PROCESS)
            declare_process(&resolver, item->process);
        else if (item->kind == ITEM_INSTANCES)
            declare_instances(unit, item->instances);
        else if (item->kind == ITEM_SHARED)
            declare_shared(&resolver, item->shared);
        else if (item->kind == ITEM_DEFINITION)
            resolve_definition(&resolver, item);
        else if (item->kind == ITEM_CALL)
            resolve_invocation(&resolver, &item->call->invocation, NULL);
        else if (item->kind == ITEM_COUNT || item->kind == ITEM_SET_COUNT)
            resolve_count(&resolver, &item->count->path);
    }
}
