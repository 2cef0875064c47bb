// Applies the rules to each construct. Those for processes and for the heads of definitions are here.
#include "base/files.h"
#include "check/reach.h"

token_type known_type(const struct unit *unit, const char *name)
{
    return is_void(name) || table_get(&unit->tokens, name) ? name : NULL;
}

bool types_differ(token_type left, token_type right)
{
    return left && right && !same(left, right);
}

const char *describe_type(struct unit *unit, token_type type)
{
    return is_void(type) ? "no token (void)" : arena_format(&unit->arena, "'%s'", type);
}

// Processes

static void check_no_process_contains_itself(struct unit *unit, struct process *process, int depth)
{
    process->visit = VISITING;
    for (struct member *member = process->members; member; member = member->next) {
        if (!member->type || member->type->visit == VISITED)
            continue;
        if (member->type->visit == VISITING) {
            error_at(unit, only(member->type_name), "process '%s' contains itself", member->type_name->text);
            if (member->type != process)
                note_at(unit, only(member->type->name), "'%s' contains '%s', which contains '%s'",
                        member->type_name->text, process->name->text, member->type_name->text);
            hint(unit, "a hierarchy of threads is finite; to recurse, let an operation call itself");
        } else if (depth == NESTING_LIMIT) {
            error_at(unit, only(member->type_name), "processes are nested more than %d deep", NESTING_LIMIT);
        } else {
            check_no_process_contains_itself(unit, member->type, depth + 1);
        }
    }
    process->visit = VISITED;
}

static void check_high_level_thread_has_no_variables(struct unit *unit, const struct process *process)
{
    if (!process->members || !process->variables)
        return;
    error_at(unit, process->variables->text, "'%s' has subprocesses, so it cannot have variables", process->name->text);
    hint(unit, "a high-level thread only groups others: move the variables into a real thread");
}

static void check_array_sizes(struct unit *unit, const struct process *process)
{
    for (struct member *member = process->members; member; member = member->next) {
        check_is_constant(unit, inside(member->size));
        if (member->size && is_any(member->size + 1, "0 *") && is(member->size + 2, "]")) {
            error_at(unit, group(member->size), "the size of '%s' must be at least 1", member->name->text);
            hint(unit, "write '%s[]' for an array that is sized when the program starts", member->name->text);
        }
    }
}

static const char *definition_keywords(const struct process *owner)
{
    return owner->members ? "operation" : "leaf operation";
}

static bool is_in_header(const struct lexeme *name)
{
    return has_extension(name->source->path, ".ph");
}

// Those of a .ph header may be defined in any file, which only the linker can tell.
static void check_operation_is_defined(struct unit *unit, const struct operation *operation)
{
    const struct process *owner = operation->owner, *first = table_get(&unit->processes, owner->name->text);
    struct lexeme *name = operation->signature.name;
    if (operation->definition || unit->has_broken_definition || is_in_header(name) || first->alternative ||
        table_get(&owner->operations_by_name, name->text) != operation)
        return;
    (operation->first_use ? error_at : warning_at)(unit, only(name), "operation '%s::%s' is declared but never defined",
                                                   owner->name->text, name->text);
    if (operation->first_use)
        note_at(unit, only(operation->first_use), "it is used here");
    hint(unit, "define it: '%s %s::%s { ... }'; to do so in another file, move the process into a .ph header",
         definition_keywords(owner), owner->name->text, spell(&unit->arena, operation->signature.text));
}

static void check_hooks(struct unit *unit, const struct process *process)
{
    struct table seen = {0};
    for (const struct hook *hook = process->hooks; hook; hook = hook->next) {
        struct lexeme *old = table_get(&seen, hook->keyword->text);
        table_set(&seen, &unit->arena, hook->keyword->text, hook->keyword);
        if (process->members) {
            error_at(unit, only(hook->keyword), "'%s' has subprocesses, so it cannot have '%s:'", process->name->text,
                     hook->keyword->text);
            hint(unit, "a high-level thread runs no C itself: move this into a real thread");
        } else if (old) {
            error_at(unit, only(hook->keyword), "'%s' has '%s:' twice", process->name->text, old->text);
            note_at(unit, only(old), "join the two blocks here");
        }
    }
}

// Every file that includes a header would define them again.
static void check_header_only_declares(struct unit *unit, const struct process *process)
{
    if (!is_in_header(process->name))
        return;
    for (const struct operation *operation = process->operations; operation; operation = operation->next) {
        if (!operation->brace)
            continue;
        error_at(unit, only(operation->brace), "a .ph header only declares '%s'", operation->signature.name->text);
        hint(unit, "end it with ';', and define it in one .pc file: '%s %s::%s { ... }'", definition_keywords(process),
             process->name->text, spell(&unit->arena, operation->signature.text));
    }
    if (process->instances) {
        const char *name = process->instances->name->text, *type = process->name->text;
        error_at(unit, only(process->instances->name), "a .ph header cannot define the instance '%s'", name);
        hint(unit, "write 'extern %s %s;' here, and '%s %s;' in one .pc file", type, name, type, name);
    }
}

static void check_process(struct unit *unit, struct process *process)
{
    if (process->visit == UNVISITED)
        check_no_process_contains_itself(unit, process, 1);
    check_high_level_thread_has_no_variables(unit, process);
    check_array_sizes(unit, process);
    check_hooks(unit, process);
    check_header_only_declares(unit, process);
    check_variables(unit, process);
    for (struct operation *operation = process->operations; operation; operation = operation->next) {
        check_parameters(unit, &operation->signature);
        check_operation_is_defined(unit, operation);
    }
}

// Definitions

void reject_schedule_on_real_thread(struct unit *unit, struct lexeme *keyword)
{
    error_at(unit, only(keyword), "'%s' is a real thread, so it cannot have a parallel operation", keyword[1].text);
    hint(unit, "write 'leaf operation' with a body in C, or give '%s' subprocesses", keyword[1].text);
    fix(unit, (struct span){keyword, keyword}, "leaf ");
}

static bool check_kind_fits_thread(struct unit *unit, const struct item *item)
{
    const struct definition *definition = item->definition;
    const struct process *owner = definition->operation->owner;
    if (definition->is_leaf == !owner->members)
        return true;
    if (owner->is_broken)
        return false;
    if (definition->is_leaf) {
        error_at(unit, only(item->text.first), "'%s' is a high-level thread, so it cannot have a leaf operation",
                 owner->name->text);
        hint(unit,
             "a thread with subprocesses runs no C itself: drop 'leaf' and write a schedule, or move '%s' to a "
             "real thread",
             definition->signature.name->text);
    } else {
        reject_schedule_on_real_thread(unit, item->text.first);
    }
    return false;
}

static void point_at_declaration(struct unit *unit, const struct operation *operation)
{
    note_at(unit, operation->signature.text, "it is declared as '%s'", spell(&unit->arena, operation->signature.text));
}

static void check_port_matches(struct unit *unit, const struct definition *definition, const char *direction,
                               struct port defined, struct port declared)
{
    if (!types_differ(known_type(unit, port_type(defined)), known_type(unit, port_type(declared))))
        return;
    error_at(unit, only(defined.type ? defined.type : definition->signature.name),
             "the definition of '%s' differs from its declaration: its %s is %s here, but was declared as %s",
             definition->signature.name->text, direction, describe_type(unit, port_type(defined)),
             describe_type(unit, port_type(declared)));
    point_at_declaration(unit, definition->operation);
}

// Gives `long` and `signed long int` one number. Other types give 0, and are left to the C compiler.
static int basic_type_number(struct span specifiers)
{
    static const char *const words[] = {"char", "short", "float", "double", "_Bool", "unsigned", "long"};
    int number = 1;
    for (struct lexeme *at = specifiers.first; at < specifiers.end && number < 1 << 16; at++) {
        if (!is_qualifier(at) && !is_basic_type(at))
            return 0;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            number += is(at, words[i]) ? 2 << i : 0;
    }
    return number;
}

static void check_parameters_match(struct unit *unit, const struct definition *definition)
{
    const struct signature *signature = &definition->signature;
    const struct declaration *defined = signature->parameters, *declared = definition->operation->signature.parameters;
    int count = count_declarations(defined), declared_count = count_declarations(declared);
    if (count != declared_count) {
        error_at(unit, signature->parenthesis ? group(signature->parenthesis) : only(signature->name),
                 "the definition of '%s' differs from its declaration: it has %d parameter%s here, but was declared "
                 "with %d",
                 signature->name->text, count, plural(count), declared_count);
        point_at_declaration(unit, definition->operation);
        return;
    }
    for (; defined && declared; defined = defined->next, declared = declared->next) {
        int number = basic_type_number(defined->specifiers), declared_number = basic_type_number(declared->specifiers);
        if (number && declared_number && number != declared_number) {
            error_at(unit, defined->text,
                     "the definition of '%s' differs from its declaration: this parameter was declared as '%s'",
                     signature->name->text, spell(&unit->arena, declared->text));
            point_at_declaration(unit, definition->operation);
        }
    }
}

static void check_name_is_new(struct unit *unit, struct table *names, struct lexeme *name, bool is_leaf)
{
    if (!name)
        return;
    if (is(name, is_leaf ? "self" : "thisTokenP"))
        error_at(unit, only(name), "'%s' already has a meaning in this operation: choose another name", name->text);
    else if (table_get(names, name->text))
        error_at(unit, only(name), "the name '%s' is used twice in this signature", name->text);
    table_set(names, &unit->arena, name->text, name);
}

static void check_port_is_named(struct unit *unit, struct port port, const char *direction)
{
    if (port.name || is_void(port_type(port)))
        return;
    error_at(unit, only(port.type), "a leaf's %sput needs a name", direction);
    hint(unit, "write '%s %s *%sput'", direction, port.type->text, direction);
}

static void check_signature_names(struct unit *unit, const struct definition *definition)
{
    const struct signature *signature = &definition->signature;
    struct table names = {0};
    for (const struct declaration *parameter = signature->parameters; parameter; parameter = parameter->next) {
        if (!parameter->declarators->name)
            error_at(unit, parameter->text, "in a definition, a parameter needs a type and a name");
        check_name_is_new(unit, &names, parameter->declarators->name, definition->is_leaf);
    }
    if (definition->is_leaf) {
        check_port_is_named(unit, signature->in, "in");
        check_port_is_named(unit, signature->out, "out");
        check_name_is_new(unit, &names, signature->in.name, true);
        check_name_is_new(unit, &names, signature->out.name, true);
    }
}

static void check_definition(struct unit *unit, const struct item *item)
{
    struct definition *definition = item->definition;
    check_signature_names(unit, definition);
    if (!definition->operation || !check_kind_fits_thread(unit, item))
        return;
    const struct signature *declared = &definition->operation->signature;
    const struct process *first = table_get(&unit->processes, definition->owner_name->text);
    if (!first->alternative && !item->outer) {
        check_parameters_match(unit, definition);
        check_port_matches(unit, definition, "input", definition->signature.in, declared->in);
        check_port_matches(unit, definition, "output", definition->signature.out, declared->out);
    }
    if (!same(spell(&unit->arena, group(declared->parenthesis)),
              spell(&unit->arena, group(definition->signature.parenthesis))))
        check_parameters(unit, &definition->signature);
    if (definition->is_leaf)
        check_leaf_body(unit, definition);
    else
        check_schedule(unit, definition);
}

// A file of plain C is spared the walk through its functions.
static bool needs_c_names(const struct unit *unit)
{
    return unit->processes.count || unit->loop_count || unit->shared.count;
}

static void bind_functions(struct unit *unit)
{
    for (struct item *item = unit->items; item; item = item->next)
        if (item->kind == ITEM_LOOP)
            read_parallel_for(unit, item->loop);
    note_array_members(unit);
    for (const struct routine *routine = unit->routines; routine; routine = routine->next)
        bind_locals(unit, routine);
}

static void check_variables_in_use(struct unit *unit)
{
    for (const struct routine *routine = unit->routines; routine; routine = routine->next)
        for (struct lexeme *at = routine->brace; at < after(routine->brace); at++)
            if (is(at + 1, "(") && is_any(at, "cap_publish cap_improve"))
                check_publishing(unit, at);
    if (!needs_c_names(unit))
        return;
    bool is_sound = unit->error_count == 0;
    struct reach reach = {.unit = unit};
    map_reach(&reach);
    check_shared_mentions(&reach);
    if (is_sound)
        check_globals(&reach);
}

void check(struct unit *unit)
{
    if (needs_c_names(unit))
        bind_functions(unit);
    for (struct item *item = unit->items; item; item = item->next) {
        if (item->kind == ITEM_TOKEN)
            check_token(unit, item->token);
        else if (item->kind == ITEM_PROCESS)
            check_process(unit, item->process);
        else if (item->kind == ITEM_DEFINITION)
            check_definition(unit, item);
        else if (item->kind == ITEM_SHARED)
            check_shared(unit, item->shared);
        else if (item->kind == ITEM_LOOP)
            check_parallel_for(unit, item);
        else if (item->kind == ITEM_CALL)
            check_call(unit, item);
        else if (item->kind == ITEM_COUNT || item->kind == ITEM_SET_COUNT)
            check_count(unit, item);
    }
    check_variables_in_use(unit);
}
