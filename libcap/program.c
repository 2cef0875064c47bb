#include "program.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

// Changes whenever the tables or the messages between processes do.
enum { PROTOCOL_VERSION = 1 };

struct program program;

static cap_rt_operation **operations;
static uint32_t operation_count;
static struct operation *linked_operations;
static struct branch *branches;
static uint32_t branch_count;

static void refuse_latecomer(const char *name)
{
    if (linked_operations)
        die(STATUS_FAILED, "%s was loaded after the program started; link it into the program instead", name);
}

void cap_rt_register_as(int abi_version, const char *file, int kind, void *table)
{
    if (abi_version != cap_rt_abi_version)
        die(STATUS_FAILED, "%s was compiled by another release of capc; compile it again", file);
    refuse_latecomer(file);
    if (kind == cap_rt_an_operation) {
        operations = reallocate(operations, operation_count + 1, sizeof *operations);
        operations[operation_count++] = table;
    } else if (kind == cap_rt_an_instance) {
        program.instances = reallocate(program.instances, program.instance_count + 1, sizeof *program.instances);
        program.instances[program.instance_count++] = table;
    }
}

static int compare_operations(const void *a, const void *b)
{
    return strcmp((*(cap_rt_operation *const *)a)->name, (*(cap_rt_operation *const *)b)->name);
}

static int compare_instances(const void *a, const void *b)
{
    return strcmp((*(cap_rt_instance *const *)a)->name, (*(cap_rt_instance *const *)b)->name);
}

// The fingerprint (FNV-1a) guards against mistakes, not malice.

static void mix_bytes(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        program.fingerprint = (program.fingerprint ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
}

// Its bytes are mixed as they lie, so byte order counts too.
static void mix_number(uint64_t number)
{
    mix_bytes(&number, sizeof number);
}

static void mix_text(const char *text)
{
    mix_bytes(text, strlen(text) + 1);
}

static void mix_type(const cap_rt_type *type)
{
    mix_number(type ? type->digest : 0);
    mix_number(type ? type->size : 0);
    for (int i = 0; type && i < type->field_count; i++) {
        mix_number(type->fields[i].offset);
        mix_number(type->fields[i].element.cap_size_);
        if (type->fields[i].count)
            mix_type(type->fields[i].element.cap_type_);
    }
}

static void mix_process(const cap_rt_process *type)
{
    mix_text(type->name);
    for (int i = 0; i < type->member_count; i++) {
        mix_text(type->members[i].name);
        mix_number((uint64_t)type->members[i].shape);
        mix_number((uint64_t)type->members[i].count);
        mix_process(type->members[i].type);
    }
}

static void take_fingerprint(void)
{
    program.fingerprint = 0xcbf29ce484222325;
    mix_number(PROTOCOL_VERSION);
    mix_number(sizeof(void *));
    for (uint32_t i = 0; i < program.instance_count; i++) {
        mix_text(program.instances[i]->name);
        mix_process(program.instances[i]->type);
    }
    for (uint32_t i = 0; i < operation_count; i++) {
        mix_text(operations[i]->name);
        mix_number(operations[i]->digest);
        mix_number(linked_operations[i].scope_size);
    }
    for (uint32_t i = 0; i < program.step_count; i++) {
        mix_number((uint64_t)program.steps[i].source.kind);
        mix_type(program.steps[i].source.type);
    }
}

static struct function *add_function(enum function_kind kind, const char *name, const cap_rt_operation *operation,
                                     int line)
{
    struct function *function = &program.functions[program.function_count];
    *function = (struct function){
        .number = program.function_count++, .kind = kind, .name = name, .operation = operation, .line = line};
    return function;
}

static const struct branch *add_branches(const struct step *fork)
{
    static const char *const built_in_splits[] = {
        [cap_rt_split_void] = "void split", [cap_rt_split_copy] = "cap_copy", [cap_rt_split_share] = "cap_share"};
    const cap_rt_construct *construct = fork->source.construct;
    const cap_rt_operation *owner = fork->owner->source;
    const struct branch *first = &branches[branch_count];
    for (int i = 0; i < construct->branch_count; i++) {
        const cap_rt_branch *source = &construct->branches[i];
        const char *split =
            source->split_kind == cap_rt_split_function ? source->split_name : built_in_splits[source->split_kind];
        const char *merge = source->merge ? source->merge_name : "void merge";
        struct branch *branch = &branches[branch_count++];
        *branch = (struct branch){.source = *source, .first = fork->owner->first + source->first_step};
        branch->split = add_function(FUNCTION_SPLIT, split, owner, fork->source.line);
        branch->merge = add_function(FUNCTION_MERGE, merge, owner, fork->source.line);
    }
    return first;
}

static void add_steps(struct operation *operation, const cap_rt_step *sources, int count)
{
    struct step *steps = &program.steps[program.step_count];
    operation->first = steps;
    for (int i = 0; i < count; i++) {
        struct step *step = &steps[i];
        *step = (struct step){.source = sources[i], .number = program.step_count++, .owner = operation};
        if (sources[i].kind != cap_rt_step_return)
            step->next = &steps[sources[i].next];
        if (sources[i].kind == cap_rt_step_test)
            step->other = &steps[sources[i].other];
        if (sources[i].kind == cap_rt_step_invoke)
            step->callee = sources[i].operation->linked;
        if (sources[i].kind == cap_rt_step_fork)
            step->branches = add_branches(step);
    }
    for (int i = 0; i < count; i++)
        if (sources[i].kind == cap_rt_step_join)
            steps[i].branches = &steps[sources[i].next].branches[sources[i].other];
}

static void link_operation(cap_rt_operation *source)
{
    struct operation *operation = source->linked;
    operation->source = source;
    operation->scope_size = (uint32_t)MAX(source->scope_size, source->parameters_size);
    if (!source->leaf) {
        add_steps(operation, source->steps, source->step_count);
        return;
    }
    const cap_rt_step direct_call[] = {
        {.kind = cap_rt_step_invoke, .line = source->line, .type = source->input, .next = 1, .operation = source},
        {.kind = cap_rt_step_return, .line = source->line, .type = source->output},
    };
    operation->leaf = add_function(FUNCTION_LEAF, source->name, source, source->line);
    add_steps(operation, direct_call, 2);
}

void program_link(void)
{
    if (operation_count)
        qsort(operations, operation_count, sizeof *operations, compare_operations);
    if (program.instance_count)
        qsort(program.instances, program.instance_count, sizeof *program.instances, compare_instances);

    size_t all_steps = 0, all_branches = 0;
    linked_operations = allocate_zeroed(operation_count, sizeof *linked_operations);
    for (uint32_t i = 0; i < operation_count; i++) {
        cap_rt_operation *operation = operations[i];
        operation->linked = &linked_operations[i];
        all_steps += operation->leaf ? 2 : (size_t)operation->step_count;
        for (int s = 0; !operation->leaf && s < operation->step_count; s++)
            if (operation->steps[s].kind == cap_rt_step_fork)
                all_branches += (size_t)operation->steps[s].construct->branch_count;
    }
    program.steps = allocate_zeroed(all_steps, sizeof *program.steps);
    program.functions = allocate_zeroed(operation_count + 2 * all_branches, sizeof *program.functions);
    branches = allocate_zeroed(all_branches, sizeof *branches);

    for (uint32_t i = 0; i < operation_count; i++)
        link_operation(operations[i]);
    for (struct step *step = program.steps; step < program.steps + program.step_count; step++)
        step->leaf = step->callee ? step->callee->leaf : NULL;
    take_fingerprint();
}
