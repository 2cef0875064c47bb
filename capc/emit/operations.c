// The definitions of operations. A leaf becomes a C function with the leaf's own parameters, and a small adapter.
#include "emit/emitter.h"

#include <inttypes.h>

const char *symbol_of(struct emitter *emitter, const struct operation *operation)
{
    return arena_format(&emitter->unit->arena, "%s__%s", operation->owner->name->text, operation->signature.name->text);
}

const char *descriptor_of(struct emitter *emitter, token_type type)
{
    return !type || is_void(type) ? "0" : arena_format(&emitter->unit->arena, "&cap_type_%s", type);
}

// capc cannot see through typedefs and macros, so the C compiler compares the types that are spelt differently.
static void emit_parameter_checks(struct emitter *emitter, const struct definition *definition)
{
    struct arena *arena = &emitter->unit->arena;
    const struct declaration *defined = definition->signature.parameters;
    const struct declaration *declared = definition->operation->signature.parameters;
    for (int position = 0; defined && declared; defined = defined->next, declared = declared->next, position++) {
        const char *type = spell_type(arena, defined->specifiers);
        if (same(type, spell_type(arena, declared->specifiers)))
            continue;
        const char *message =
            arena_format(arena, "the definition of %s differs from its declaration: this parameter was declared as %s",
                         definition->signature.name->text, spell(arena, declared->text));
        emit_line_for(emitter, defined->text.first,
                      "_Static_assert(cap_rt_parameter_is(cap_parameters_%s, cap_%d, %s), %s);",
                      symbol_of(emitter, definition->operation), position, type, quote(arena, message));
    }
}

// `rest` is the table's members from scope_size on.
static void emit_operation_table(struct emitter *emitter, const struct item *item, const char *rest)
{
    const struct definition *definition = item->definition;
    const struct signature *signature = &definition->signature;
    const char *symbol = symbol_of(emitter, definition->operation);
    emit_line_for(emitter, item->text.first, "cap_rt_operation cap_operation_%s = {\"%s::%s\", __FILE__, __LINE__,",
                  symbol, definition->owner_name->text, signature->name->text);
    emit_own_line(emitter, "    0x%" PRIx64 "u, %s, %s, ", hash_span(HASH_START, item->text),
                  descriptor_of(emitter, port_type(signature->in)), descriptor_of(emitter, port_type(signature->out)));
    emit(emitter, signature->parameters ? "cap_clear_parameters_%s, sizeof(cap_parameters_%s)," : "0, 0,", symbol,
         symbol);
    emit_own_line(emitter, "    %s, 0};", rest);
    emit_own_line(emitter, "cap_rt_register(an_operation, cap_operation_%s)", symbol);
    emit_presence(emitter, item);
}

static void emit_body_head(struct emitter *emitter, const struct definition *definition)
{
    const struct signature *signature = &definition->signature;
    emit(emitter, "static void cap_body_%s(cap_rt_unused %s *self", symbol_of(emitter, definition->operation),
         definition->owner_name->text);
    for (const struct declaration *at = signature->parameters; at; at = at->next)
        emit(emitter, ", %s cap_rt_unused", spell(&emitter->unit->arena, at->text));
    emit(emitter, ", cap_rt_unused %s%s *%s, cap_rt_unused void **cap_output)", signature->in.is_const ? "const " : "",
         port_type(signature->in), signature->in.name ? signature->in.name->text : "cap_input");
}

void emit_leaf(struct emitter *emitter, const struct item *item)
{
    const struct definition *definition = item->definition;
    const struct signature *signature = &definition->signature;
    const char *symbol = symbol_of(emitter, definition->operation);
    emit_parameter_checks(emitter, definition);
    emit_line_for(emitter, signature->name, "%s", "");
    emit_body_head(emitter, definition);
    emit(emitter, ";");

    emit_own_line(emitter, "static void cap_leaf_%s(cap_rt_leaf_parameters)\n{", symbol);
    if (signature->parameters)
        emit_own_line(emitter, "    const cap_parameters_%s *cap_all = cap_parameters;", symbol);
    emit_own_line(emitter, "    %s(cap_body_%s(cap_variables", signature->in.is_const ? "cap_rt_with_const_input" : "",
                  symbol);
    for (int position = 0; position < count_declarations(signature->parameters); position++)
        emit(emitter, ", cap_all->cap_%d", position);
    emit(emitter, ", cap_input, cap_output));\n}");
    emit_operation_table(emitter, item, arena_format(&emitter->unit->arena, "0, cap_leaf_%s, 0, 0", symbol));

    emit_line_for(emitter, signature->name, "%s", "");
    emit_body_head(emitter, definition);
    if (definition->brace->line != signature->name->line)
        move_to(emitter, definition->brace);
    emit(emitter, "{");
    if (signature->out.name)
        emit(emitter, " %s(%s%s, %s);", is_void(port_type(signature->out)) ? "cap_rt_no_output" : "cap_rt_output",
             signature->out.is_const ? "const " : "", port_type(signature->out), signature->out.name->text);
}

void emit_parallel_operation(struct emitter *emitter, const struct item *item)
{
    const char *symbol = symbol_of(emitter, item->definition->operation);
    emit_own_line(emitter, "/* operation %s::%s */", item->definition->owner_name->text,
                  item->definition->signature.name->text);
    emit_parameter_checks(emitter, item->definition);
    bool has_scope;
    int count = emit_schedule(emitter, item->definition, &has_scope);
    struct arena *arena = &emitter->unit->arena;
    const char *size = has_scope ? arena_format(arena, "sizeof(cap_scope_%s)", symbol) : "0";
    emit_operation_table(emitter, item, arena_format(arena, "%s, 0, %d, cap_steps_%s", size, count, symbol));
}
