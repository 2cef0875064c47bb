// Resolves the registered tables into `program`, and adds the steps and threads that the source leaves implicit.

#include "base/support.h"
#include "registry.h"

#include <string.h>

struct program program;

// Linking adds at most this many steps for each one written, and for each operation.
enum { ADDED_STEPS = 2, ADDED_FOR_OPERATION = 6 };

static struct branch *free_branch;

static struct hooks {
    const char *type;
    struct function *functions[HOOK_COUNT];
    cap_rt_operation operations[HOOK_COUNT];
    struct hooks *next;
} * all_hooks;

static struct function *add_function(enum function_kind kind, const char *name, const cap_rt_operation *operation,
                                     int line)
{
    struct function *function = &program.functions[program.function_count];
    *function = (struct function){
        .number = program.function_count++, .kind = kind, .name = name, .operation = operation, .line = line};
    return function;
}

static struct step *add_step(const struct operation *owner, cap_rt_step source)
{
    struct step *step = &program.steps[program.step_count];
    *step = (struct step){.source = source, .number = program.step_count++, .owner = owner};
    return step;
}

static void add_branch(const struct step *step, cap_rt_branch source, const struct step *first)
{
    static const char *const built_in_splits[] = {
        [cap_rt_split_void] = "void split", [cap_rt_split_copy] = "cap_copy", [cap_rt_split_share] = "cap_share"};
    const char *split =
        source.split_kind == cap_rt_split_function ? source.split_name : built_in_splits[source.split_kind];
    struct branch *branch = free_branch++;
    *branch = (struct branch){.source = source, .first = first};
    branch->split = add_function(FUNCTION_SPLIT, split, step->owner->source, step->source.line);
    branch->merge = add_function(FUNCTION_MERGE, source.merge_name ? source.merge_name : "void merge",
                                 step->owner->source, step->source.line);
    branch->split->has_no_thread = branch->merge->has_no_thread = step->form == FORM_REDUCE;
}

static void link_construct(struct step *fork)
{
    const cap_rt_construct *construct = fork->source.construct;
    fork->arrival = ARRIVAL_CONSTRUCT;
    fork->form = construct->kind == cap_rt_reduce            ? FORM_REDUCE
                 : construct->kind == cap_rt_team            ? FORM_TEAM
                 : construct->flags & cap_rt_split_elsewhere ? FORM_APART
                                                             : FORM_FARM;
    fork->branches = free_branch;
    for (int i = 0; i < construct->branch_count; i++)
        add_branch(fork, construct->branches[i], fork->owner->first + construct->branches[i].first_step);
    if (fork->form == FORM_REDUCE)
        fork->whole = add_function(FUNCTION_LEAF, format_text("reduce in %s", fork->owner->source->name),
                                   fork->owner->source, fork->source.line);
    program.has_teams |= fork->form == FORM_TEAM;
}

static void link_collective(struct step *step)
{
    const cap_rt_collective *collective = step->source.collective;
    step->arrival = ARRIVAL_MEMBER;
    step->team = step->owner->first + collective->team_step;
    step->other = step->source.test ? step->owner->first + step->source.other : NULL;
    step->branches = free_branch;
    for (int i = 0; i < collective->source_count; i++) {
        const cap_rt_source *source = &collective->sources[i];
        add_branch(step, (cap_rt_branch){source->split_kind, source->split_name, source->merge_name, 0, 0, 0}, NULL);
    }
    if (collective->combine)
        step->whole = add_function(FUNCTION_MERGE, collective->combine_name, step->owner->source, step->source.line);
}

static struct step *add_join(const struct step *construct)
{
    struct step *join =
        add_step(construct->owner, (cap_rt_step){.kind = cap_rt_step_join, .line = construct->source.line});
    join->arrival = ARRIVAL_PART;
    return join;
}

// `Worker[..].Op` is a construct, whose parts each run the leaf and end.
static void link_for_every_thread(struct step *step)
{
    struct step *each = add_step(step->owner, step->source);
    each->callee = step->callee;
    each->arrival = ARRIVAL_LEAF;
    each->form = step->form = FORM_EVERY_THREAD;
    each->next = add_join(step);
    step->arrival = ARRIVAL_CONSTRUCT;
    step->other = each;
}

static void link_invocation(struct step *step)
{
    step->callee = step->source.operation->linked;
    step->arrival = step->source.operation->leaf ? ARRIVAL_LEAF : ARRIVAL_NONE;
    for (int i = 0; i < step->source.hop_count && step->arrival == ARRIVAL_LEAF; i++)
        if (step->source.hops[i].indexing == cap_rt_all)
            link_for_every_thread(step);
}

// A member takes leave on its own thread before it goes home.
static void link_end_of_part(struct step *step, const struct step *fork)
{
    step->arrival = ARRIVAL_PART;
    step->branches = &fork->branches[step->source.other];
    if (step->source.kind == cap_rt_step_drop)
        step->source.type = NULL;
    if (fork->form != FORM_TEAM)
        return;
    struct step *join = add_join(step);
    join->source.type = step->source.type;
    join->branches = step->branches;
    step->source.kind = cap_rt_step_collective;
    step->arrival = ARRIVAL_MEMBER;
    step->team = fork;
    step->next = join;
}

static void add_steps(struct operation *operation, const cap_rt_step *sources, int count)
{
    struct step *steps = operation->first = &program.steps[program.step_count];
    for (int i = 0; i < count; i++)
        add_step(operation, sources[i]);
    for (int i = 0; i < count; i++) {
        int kind = sources[i].kind;
        steps[i].next = kind == cap_rt_step_return ? NULL : &steps[sources[i].next];
        if (kind == cap_rt_step_return)
            steps[i].arrival = ARRIVAL_PART;
        else if (kind == cap_rt_step_test)
            steps[i].other = &steps[sources[i].other];
        else if (kind == cap_rt_step_invoke)
            link_invocation(&steps[i]);
        else if (kind == cap_rt_step_collective)
            link_collective(&steps[i]);
        else if (kind == cap_rt_step_fork && sources[i].construct)
            link_construct(&steps[i]);
    }
    for (int i = 0; i < count; i++)
        if (sources[i].kind == cap_rt_step_join || sources[i].kind == cap_rt_step_drop)
            link_end_of_part(&steps[i], &steps[sources[i].next]);
}

static void link_leaf(struct operation *operation, cap_rt_operation *source)
{
    const cap_rt_step direct_call[] = {
        {.kind = cap_rt_step_invoke, .line = source->line, .type = source->input, .next = 1, .operation = source},
        {.kind = cap_rt_step_return, .line = source->line, .type = source->output},
    };
    operation->leaf = add_function(FUNCTION_LEAF, source->name, source, source->line);
    add_steps(operation, direct_call, 2);
    if (source->output)
        return;
    struct step *to_all = add_step(operation, direct_call[0]);
    to_all->callee = operation;
    to_all->next = operation->first->next;
    link_for_every_thread(to_all);
    operation->to_all = to_all;
}

static void link_schedule(struct operation *operation, const cap_rt_operation *source)
{
    add_steps(operation, source->steps, source->step_count);
    struct step *as_part =
        add_step(operation, (cap_rt_step){.kind = cap_rt_step_fork, .line = source->line, .type = source->input});
    as_part->arrival = ARRIVAL_CONSTRUCT;
    as_part->form = FORM_DEEP_CALL;
    as_part->next = add_step(operation, (cap_rt_step){.kind = cap_rt_step_return, .type = source->output});
    operation->as_part = as_part;
}

static void link_loop(cap_rt_loop *loop)
{
    cap_rt_operation *source = allocate_zeroed(1, sizeof *source);
    struct operation *operation = loop->linked = allocate_zeroed(1, sizeof *operation);
    *source = (cap_rt_operation){
        .name = loop->name, .file = loop->file, .line = loop->line, .digest = loop->digest, .linked = operation};
    *operation = (struct operation){.source = source, .loop = loop};
    const cap_rt_step steps[] = {{.kind = cap_rt_step_fork, .line = loop->line, .next = 1},
                                 {.kind = cap_rt_step_return, .line = loop->line}};
    add_steps(operation, steps, 2);
    struct step *fork = operation->first;
    fork->arrival = ARRIVAL_CONSTRUCT;
    fork->form = FORM_LOOP;
    fork->whole = add_function(FUNCTION_LEAF, loop->name, source, loop->line);
    fork->branches = free_branch;
    add_branch(fork, (cap_rt_branch){.split_name = "the loop's sections", .merge_name = "the loop's results"}, NULL);
    operation->may_retry = loop->flags & cap_rt_loop_retries;
}

const cap_rt_hook *hook_of(const cap_rt_process *type, enum hook hook)
{
    return hook == HOOK_START ? &type->on_start : hook == HOOK_STOP ? &type->on_stop : &type->on_restart;
}

// Each file has its own table of a type, so they are matched by name.
static struct hooks *find_hooks(const cap_rt_process *type)
{
    struct hooks *hooks = all_hooks;
    while (hooks && strcmp(hooks->type, type->name) != 0)
        hooks = hooks->next;
    return hooks;
}

struct function *hook_function(const cap_rt_process *type, enum hook hook)
{
    return hook_of(type, hook)->run ? find_hooks(type)->functions[hook] : NULL;
}

static size_t count_types(const cap_rt_process *type)
{
    size_t count = 1;
    for (int i = 0; i < type->member_count; i++)
        count += count_types(type->members[i].type);
    return count;
}

static void link_hooks(const cap_rt_process *type)
{
    static const char *const names[] = {"on_start", "on_stop", "on_restart"};
    for (int i = 0; i < type->member_count; i++)
        link_hooks(type->members[i].type);
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        const cap_rt_hook *source = hook_of(type, hook);
        struct hooks *hooks = source->run ? find_hooks(type) : NULL;
        if (!source->run || (hooks && hooks->functions[hook]))
            continue;
        if (!hooks) {
            hooks = allocate_zeroed(1, sizeof *hooks);
            *hooks = (struct hooks){.type = type->name, .next = all_hooks};
            all_hooks = hooks;
        }
        cap_rt_operation *operation = &hooks->operations[hook];
        *operation = (cap_rt_operation){
            .name = format_text("%s::%s", type->name, names[hook]), .file = source->file, .line = source->line};
        hooks->functions[hook] = add_function(FUNCTION_LEAF, operation->name, operation, source->line);
    }
}

static bool has_member(const cap_rt_process *type, const char *name)
{
    bool found = false;
    for (int i = 0; i < type->member_count; i++)
        found |= strcmp(type->members[i].name, name) == 0 || has_member(type->members[i].type, name);
    return found;
}

static void list_instances(void)
{
    static const cap_rt_process plain_thread = {.name = "thread with no variables", .variables_alignment = 1};
    static cap_rt_member array = {"Loop", &plain_thread, cap_rt_open, 0};
    static const cap_rt_process loops = {.name = "parallel for", .member_count = 1, .members = &array};

    struct table_list declared = registered(cap_rt_an_instance);
    program.instances = allocate_zeroed(declared.count + 2, sizeof *program.instances);
    for (uint32_t i = 0; i < declared.count; i++) {
        cap_rt_instance *instance = program.instances[program.instance_count++] = declared.tables[i];
        if (strcmp(instance->name, "Loop") == 0 || has_member(instance->type, "Loop"))
            array.name = "cap_Loop";
    }
    if (registered(cap_rt_a_loop).count) {
        program.loops = (cap_rt_instance){"parallel for", &loops, 0, cap_rt_loops};
        program.instances[program.instance_count++] = &program.loops;
    }
    program.caller = (cap_rt_instance){"caller", &plain_thread, 0, cap_rt_caller};
    program.instances[program.instance_count++] = &program.caller;
}

static void allocate_tables(struct table_list operations, uint32_t loops)
{
    size_t steps = (size_t)(operations.count + loops) * ADDED_FOR_OPERATION, branches = loops, types = 0;
    for (uint32_t i = 0; i < operations.count; i++) {
        const cap_rt_operation *operation = operations.tables[i];
        for (int s = 0; !operation->leaf && s < operation->step_count; s++) {
            const cap_rt_step *step = &operation->steps[s];
            steps += 1 + ADDED_STEPS;
            branches += step->construct ? (size_t)step->construct->branch_count : 0;
            branches += step->collective ? (size_t)step->collective->source_count : 0;
        }
    }
    for (uint32_t i = 0; i < program.instance_count; i++)
        types += count_types(program.instances[i]->type);
    program.steps = allocate_zeroed(steps, sizeof *program.steps);
    program.functions = allocate_zeroed(steps + 2 * branches + HOOK_COUNT * types, sizeof *program.functions);
    free_branch = allocate_zeroed(branches, sizeof *free_branch);
}

static void find_retries(void)
{
    for (bool has_found = true; has_found;) {
        has_found = false;
        for (const struct step *step = program.steps; step < program.steps + program.step_count; step++) {
            struct operation *owner = step->owner->source->linked;
            bool retries =
                (step->source.construct && step->source.construct->retry) || (step->callee && step->callee->may_retry);
            has_found |= retries && !owner->may_retry;
            owner->may_retry |= retries;
            program.has_retry |= owner->may_retry;
        }
    }
}

void program_link(void)
{
    registry_close();
    list_instances();
    struct table_list operations = registered(cap_rt_an_operation), loops = registered(cap_rt_a_loop);
    allocate_tables(operations, loops.count);

    for (uint32_t i = 0; i < operations.count; i++) {
        cap_rt_operation *source = operations.tables[i];
        struct operation *operation = source->linked = allocate_zeroed(1, sizeof *operation);
        operation->source = source;
        operation->scope_size = (uint32_t)MAX(source->scope_size, source->parameters_size);
    }
    for (uint32_t i = 0; i < operations.count; i++) {
        cap_rt_operation *source = operations.tables[i];
        if (source->leaf)
            link_leaf(source->linked, source);
        else
            link_schedule(source->linked, source);
    }
    for (struct step *step = program.steps; step < program.steps + program.step_count; step++)
        step->leaf = step->arrival == ARRIVAL_LEAF ? step->callee->leaf : NULL;
    for (uint32_t i = 0; i < loops.count; i++)
        link_loop(loops.tables[i]);
    for (uint32_t i = 0; i < program.instance_count; i++)
        link_hooks(program.instances[i]->type);
    find_retries();

    program.shared = (cap_rt_shared **)registered(cap_rt_a_shared).tables;
    program.shared_count = registered(cap_rt_a_shared).count;
    program.globals = (cap_rt_global **)registered(cap_rt_a_global).tables;
    program.global_count = registered(cap_rt_a_global).count;
    program.fingerprint = take_fingerprint();
}
