// An operation or instance of a .ph header that no file defines is found only by the linker, which speaks of generated
// symbols. This says it again in the program's own terms.
#include "driver/build.h"

#include "base/diagnostics.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void explain_operation(struct unit *unit, const struct operation *operation, bool is_missing)
{
    const char *owner = operation->owner->name->text, *name = operation->signature.name->text;
    if (!is_missing) {
        error_at(unit, only(operation->signature.name), "operation '%s::%s' is defined in more than one file", owner,
                 name);
        hint(unit, "a definition belongs in one .pc file, not in a header");
        return;
    }
    error_at(unit, only(operation->signature.name), "operation '%s::%s' is declared but never defined", owner, name);
    if (operation->first_use)
        note_at(unit, only(operation->first_use), "it is used here");
    hint(unit, "define it, as '%soperation %s::%s { ... }', or link the file that does",
         operation->owner->members ? "" : "leaf ", owner, spell(&unit->arena, operation->signature.text));
}

static void explain_instance(struct unit *unit, const struct instance *instance, bool is_missing)
{
    error_at(unit, only(instance->name), "instance '%s' is %s", instance->name->text,
             is_missing ? "declared but never defined" : "defined in more than one file");
    hint(unit, "exactly one .pc file says '%s %s;', and a header says it with 'extern'", instance->type_name->text,
         instance->name->text);
}

static void explain_shared(struct unit *unit, const struct shared *shared, bool is_missing)
{
    struct lexeme *name = shared->declarator->name;
    error_at(unit, only(name), "shared '%s' is %s", name->text,
             is_missing ? "declared but never defined" : "defined in more than one file");
    hint(unit, "exactly one .pc file declares it without 'extern', and a header declares it with");
}

static bool explain_in_unit(struct unit *unit, const char *symbol, bool is_missing)
{
    const char *instance_prefix = "cap_instance_", *shared_prefix = "cap_shared_";
    const struct shared *shared =
        starts_with(symbol, shared_prefix) ? table_get(&unit->shared, symbol + strlen(shared_prefix)) : NULL;
    if (shared) {
        explain_shared(unit, shared, is_missing);
        return true;
    }
    if (starts_with(symbol, instance_prefix)) {
        const struct instance *instance = table_get(&unit->instances, symbol + strlen(instance_prefix));
        if (instance)
            explain_instance(unit, instance, is_missing);
        return instance;
    }
    for (const struct item *item = unit->items; item; item = item->next) {
        if (item->kind != ITEM_PROCESS)
            continue;
        for (const struct operation *operation = item->process->operations; operation; operation = operation->next) {
            if (same(symbol, arena_format(&unit->arena, "cap_operation_%s__%s", item->process->name->text,
                                          operation->signature.name->text))) {
                explain_operation(unit, operation, is_missing);
                return true;
            }
        }
    }
    return false;
}

static void explain(struct options *options, const char *symbol, bool is_missing)
{
    for (const struct input *input = options->inputs; input; input = input->next) {
        if (input->unit && explain_in_unit(input->unit, symbol, is_missing)) {
            print_diagnostics(options, input->unit);
            return;
        }
    }
    const char *name = strchr(symbol + strlen("cap_"), '_') + 1, *gap = strstr(name, "__");
    if (gap && starts_with(symbol, "cap_operation_"))
        fprintf(stderr, "capc: error: operation '%.*s::%s'", (int)(gap - name), name, gap + 2);
    else
        fprintf(stderr, "capc: error: %s '%s'", starts_with(symbol, "cap_shared_") ? "shared" : "instance", name);
    fputs(is_missing ? " is declared but never defined: link the file that defines it\n"
                     : " is defined in more than one file\n",
          stderr);
}

static const char *symbol_in(struct arena *arena, const char *text)
{
    const char *start = strstr(text, "cap_operation_");
    if (!start)
        start = strstr(text, "cap_instance_");
    if (!start)
        start = strstr(text, "cap_shared_");
    size_t length = 0;
    while (start && (isalnum((unsigned char)start[length]) || start[length] == '_'))
        length++;
    return start ? arena_copy(arena, start, length) : NULL;
}

void explain_link_messages(struct options *options, const char *messages)
{
    struct table explained = {0};
    struct text others = {0};
    bool has_other_faults = false, is_linking = false;
    for (const char *rest = messages; *rest; rest += *rest == '\n') {
        const char *line = arena_copy(&options->arena, rest, strcspn(rest, "\n"));
        rest += strlen(line);
        // The compiler's warnings come first. It says "In function", and the linker "in function".
        is_linking |= strstr(line, ": in function ") || strstr(line, "undefined reference") ||
                      strstr(line, "undefined symbol") || strstr(line, "multiple definition");
        if (!is_linking) {
            fprintf(stderr, "%s\n", line);
            continue;
        }
        const char *missing = strstr(line, "undefined "), *repeated = strstr(line, "multiple definition");
        const char *fault = missing ? missing : repeated, *symbol = fault ? symbol_in(&options->arena, fault) : NULL;
        has_other_faults |= fault && !symbol;
        if (!symbol) {
            text_format(&others, "%s\n", line);
        } else if (!table_get(&explained, symbol)) {
            table_set(&explained, &options->arena, symbol, options);
            explain(options, symbol, missing);
        }
    }
    const char *rest = text_finish(&others, &options->arena);
    if (has_other_faults || explained.count == 0)
        fputs(rest, stderr);
}
