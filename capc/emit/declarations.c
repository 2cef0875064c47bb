// Tokens, processes and instances: each becomes its C type and a constant that describes it to the runtime.
#include "check/check.h"
#include "emit/emitter.h"

#include <inttypes.h>

// Members

static bool has_open_array(const struct declaration *member)
{
    for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next)
        if (declares_open_array(declarator))
            return true;
    return false;
}

// A declaration with an open array is written as one for each name. A type that it defines may be defined only once,
// so that goes first, as a typedef.
static void emit_element_types(struct emitter *emitter, const char *owner, const struct declaration *members)
{
    for (int position = 0; members; members = members->next, position++) {
        if (members->body && has_open_array(members)) {
            emit_line_for(emitter, members->text.first, "typedef %s cap_element_%s__%d;",
                          spell(&emitter->unit->arena, members->specifiers), owner, position);
        }
    }
}

static void emit_open_array(struct emitter *emitter, const char *type, const struct declarator *declarator)
{
    struct arena *arena = &emitter->unit->arena;
    const char *before = spell(arena, (struct span){declarator->text.first, declarator->name});
    struct lexeme *rest = after(declarator->bracket), *end = rest;
    while (end < declarator->text.end && is_any(end, "[ ) ("))
        end = after(end);
    emit_line_for(emitter, declarator->name, "    cap_rt_open_array(__typeof__(%s%s%s), %s);", type, before,
                  spell(arena, (struct span){rest, end}), declarator->name->text);
}

static void emit_member(struct emitter *emitter, const char *owner, const struct declaration *member, int position)
{
    struct arena *arena = &emitter->unit->arena;
    if (!has_open_array(member)) {
        emit_span(emitter, member->text);
        emit(emitter, ";");
        return;
    }
    const char *hoisted = member->body ? arena_format(arena, "cap_element_%s__%d", owner, position) : NULL;
    for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next) {
        // The storage has its own alignment, and is filled by the program, so qualifiers matter only behind a pointer.
        const char *element = (declarator->star ? spell : spell_type)(arena, member->specifiers);
        if (declares_open_array(declarator))
            emit_open_array(emitter, hoisted ? hoisted : element, declarator);
        else
            emit_line_for(emitter, declarator->text.first, "    %s %s;",
                          hoisted ? hoisted : spell(arena, member->specifiers), spell(arena, declarator->text));
    }
}

static void emit_structure(struct emitter *emitter, const struct lexeme *name, const struct declaration *members)
{
    emit_element_types(emitter, name->text, members);
    emit_line_for(emitter, name, "typedef struct %s %s; struct %s {", name->text, name->text, name->text);
    if (!members)
        emit(emitter, " char cap_empty;");
    for (int position = 0; members; members = members->next)
        emit_member(emitter, name->text, members, position++);
    emit(emitter, " };");
}

// Tokens

// A nested token that is declared under a conditional is listed in any case: another branch may give it open arrays.
static int emit_fields(struct emitter *emitter, const struct token *token)
{
    int count = 0;
    const char *name = token->name->text;
    for (const struct declaration *member = token->members; member; member = member->next) {
        const struct token *nested = token_named_by(emitter->unit, member);
        for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next) {
            bool is_open = declares_open_array(declarator);
            if (!is_open && !(declarator->name && nested && (nested->has_open_arrays || is_conditional(nested->name))))
                continue;
            if (count++ == 0)
                emit_own_line(emitter, "static const cap_rt_field cap_fields_%s[] = {", name);
            if (is_open)
                emit_own_line(emitter, "    cap_rt_array_field(%s, %s),", name, declarator->name->text);
            else
                emit_own_line(emitter, "    cap_rt_token_field(%s, %s, %s),", name, declarator->name->text,
                              nested->name->text);
        }
    }
    if (count)
        emit_own_line(emitter, "};");
    return count;
}

void emit_token(struct emitter *emitter, const struct item *item)
{
    const char *name = item->token->name->text;
    emit_structure(emitter, item->token->name, item->token->members);
    int count = emit_fields(emitter, item->token);
    emit(emitter, " cap_rt_token_type(%s, 0x%" PRIx64 "u, %d, %s%s);", name, hash_span(HASH_START, item->text), count,
         count ? "cap_fields_" : "0", count ? name : "");
}

// Processes

static int emit_subprocesses(struct emitter *emitter, const struct process *process)
{
    const char *name = process->name->text;
    int count = 0;
    for (const struct member *member = process->members; member; member = member->next)
        if (member->type->order > process->order || member->type->alternative)
            emit_own_line(emitter, "cap_rt_table cap_rt_process cap_process_%s;", member->type_name->text);
    emit_own_line(emitter, "enum {");
    for (const struct member *member = process->members; member; member = member->next, count++)
        emit(emitter, "%s cap_member_%s__%s", count ? "," : "", name, member->name->text);
    emit(emitter, " };");
    emit_own_line(emitter, "static const cap_rt_member cap_members_%s[] = {", name);
    for (const struct member *member = process->members; member; member = member->next) {
        emit_line_for(emitter, member->name, "    {\"%s\", &cap_process_%s, ", member->name->text,
                      member->type_name->text);
        if (member->size && !is_open_array(member))
            emit(emitter, "cap_rt_fixed, cap_rt_size(%s)},", spell(&emitter->unit->arena, inside(member->size)));
        else
            emit(emitter, "%s, 0},", member->size ? "cap_rt_open" : "cap_rt_single");
    }
    emit(emitter, " };");
    return count;
}

// Arguments go through a function, so that C converts and checks them as it does those of any call.
static void emit_parameters(struct emitter *emitter, const struct operation *operation)
{
    const char *symbol = symbol_of(emitter, operation);
    struct text members = {0}, parameters = {0}, values = {0};
    struct arena *arena = &emitter->unit->arena;
    int position = 0;
    for (const struct declaration *at = operation->signature.parameters; at; at = at->next, position++) {
        const char *type = spell_type(arena, at->specifiers), *comma = position ? ", " : "";
        text_format(&members, " %s cap_%d;", type, position);
        text_format(&parameters, "%s%s cap_%d", comma, type, position);
        text_format(&values, " cap_rt_store(cap_all.cap_%d, cap_%d);", position, position);
    }
    const struct lexeme *place = operation->signature.parenthesis;
    emit_line_for(emitter, place, "typedef struct {%s } cap_parameters_%s;", text_finish(&members, arena), symbol);
    emit(emitter, " cap_rt_check_parameters(cap_parameters_%s);", symbol);
    emit_own_line(emitter, "cap_rt_inline cap_parameters_%s cap_pack_%s(%s)", symbol, symbol,
                  text_finish(&parameters, arena));
    emit_own_line(emitter, "{ cap_rt_zeroed(cap_parameters_%s, cap_all);%s return cap_all; }", symbol,
                  text_finish(&values, arena));
}

void emit_process(struct emitter *emitter, const struct item *item)
{
    const struct process *process = item->process;
    const char *name = process->name->text;
    if (process->members) {
        int count = emit_subprocesses(emitter, process);
        emit_own_line(emitter,
                      "cap_rt_table cap_rt_process cap_process_%s = {\"%s\", 0, 1, %d, cap_members_%s, {0}, {0}, {0}};",
                      name, name, count, name);
    } else {
        emit_structure(emitter, process->name, process->variables);
        emit(emitter, " cap_rt_real_thread(%s);", name);
    }
    for (const struct operation *operation = process->operations; operation; operation = operation->next) {
        emit_own_line(emitter, "extern cap_rt_operation cap_operation_%s;", symbol_of(emitter, operation));
        if (operation->signature.parameters)
            emit_parameters(emitter, operation);
    }
}

void emit_instances(struct emitter *emitter, const struct item *item)
{
    for (const struct instance *instance = item->instances; instance; instance = instance->next) {
        const char *name = instance->name->text;
        emit_line_for(emitter, instance->name, "%s%scap_rt_instance cap_instance_%s",
                      instance->storage ? instance->storage->text : "", instance->storage ? " " : "", name);
        if (is_extern(instance)) {
            emit(emitter, ";");
            continue;
        }
        emit(emitter, " = {\"%s\", &cap_process_%s, 0, 0};", name, instance->type_name->text);
        emit(emitter, " cap_rt_register(instance, cap_instance_%s)", name);
    }
}
