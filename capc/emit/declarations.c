// Tokens, processes and instances: each becomes its C type and a constant that describes it to the runtime.
#include "check/check.h"
#include "emit/emitter.h"

#include <inttypes.h>
#include <string.h>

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

const char *spell_element(struct emitter *emitter, const char *object, const struct declarator *declarator)
{
    for (int i = dimensions_of(declarator); i > 0; i--)
        object = arena_format(&emitter->unit->arena, "%s[0]", object);
    return object;
}

// A typedef in a .h file, or a macro, may hide a pointer from capc.
static void emit_member_checks(struct emitter *emitter, const struct token *token)
{
    struct arena *arena = &emitter->unit->arena;
    for (const struct declaration *member = token->members; member; member = member->next) {
        bool is_evident = member->tag_keyword || token_named_by(emitter->unit, member) ||
                          (!member->type_name && !has_word(member->specifiers, "("));
        for (const struct declarator *declarator = member->declarators; declarator && !is_evident;
             declarator = declarator->next) {
            const struct lexeme *name = declarator->name;
            if (!name || declarator->parameters || has_word(declarator->text, ":") ||
                table_get(&emitter->unit->macros, name->text))
                continue;
            const char *object = arena_format(arena, "((%s *)0)->%s", token->name->text, name->text);
            emit_line_for(emitter, name, "cap_rt_check_plain(%s, \"member %s of token %s\");",
                          spell_element(emitter, object, declarator), name->text, token->name->text);
        }
    }
}

void emit_token_list(struct emitter *emitter)
{
    const struct table *tokens = &emitter->unit->tokens;
    if (!tokens->count)
        return;
    struct text list = {0};
    for (size_t i = 0; i < tokens->room; i++) {
        if (!tokens->entries[i].name)
            continue;
        emit_own_line(emitter, "#define cap_known_%s", tokens->entries[i].name);
        text_format(&list, " cap_known_%s", tokens->entries[i].name);
    }
    emit_own_line(emitter, "#undef cap_rt_tokens\n#define cap_rt_tokens%s", text_finish(&list, &emitter->unit->arena));
}

static const char *clearer_of(struct emitter *emitter, const char *token, const char *array)
{
    return arena_format(&emitter->unit->arena, "cap_clear%zu%s_%s", strlen(token), token, array);
}

static void emit_element_clearers(struct emitter *emitter, const struct token *token)
{
    const char *name = token->name->text;
    for (const struct declaration *member = token->members; member; member = member->next)
        for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next)
            if (declares_open_array(declarator))
                emit_own_line(emitter, "cap_rt_define_clearer(%s, *((%s *)0)->%s)",
                              clearer_of(emitter, name, declarator->name->text), name, declarator->name->text);
}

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
            bool holds_tokens = is_open && nested && dimensions_of(declarator) == 1;
            if (is_open)
                emit_own_line(emitter, "    cap_rt_array_field(%s, %s, %s, %s),", name, declarator->name->text,
                              descriptor_of(emitter, holds_tokens ? nested->name->text : NULL),
                              clearer_of(emitter, name, declarator->name->text));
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
    emit_member_checks(emitter, item->token);
    emit_own_line(emitter, "#undef cap_known_%s\n#define cap_known_%s cap_rt_known(%s)\n", name, name, name);
    for (const struct declaration *member = item->token->members; member; member = member->next)
        if (member->type_name && is(member->type_name, name)) // it holds an open array of its own type
            emit_own_line(emitter, "cap_rt_table cap_rt_type cap_type_%s;", name);
    emit_element_clearers(emitter, item->token);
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
    for (const struct declaration *at = operation->signature.parameters; at; at = at->next)
        if (at->type_name || has_word(at->specifiers, "("))
            emit_line_for(emitter, at->text.first, "cap_rt_check_parameter(%s, \"parameter %s\");",
                          spell_type(arena, at->specifiers),
                          at->declarators->name ? at->declarators->name->text : "(unnamed)");
    emit_line_for(emitter, place, "typedef struct {%s } cap_parameters_%s;", text_finish(&members, arena), symbol);
    emit(emitter, " cap_rt_check_parameters(cap_parameters_%s);", symbol);
    emit_own_line(emitter, "cap_rt_define_clearer(cap_clear_parameters_%s, cap_parameters_%s)", symbol, symbol);
    emit_own_line(emitter, "cap_rt_inline cap_parameters_%s cap_pack_%s(%s)", symbol, symbol,
                  text_finish(&parameters, arena));
    emit_own_line(emitter, "{ cap_rt_zeroed(cap_parameters_%s, cap_all);%s return cap_all; }", symbol,
                  text_finish(&values, arena));
}

static void emit_real_thread(struct emitter *emitter, const struct process *process)
{
    static const char *const sections[] = {"on_start", "on_stop", "on_restart"};
    const char *name = process->name->text;
    emit_structure(emitter, process->name, process->variables);
    for (const struct hook *hook = process->hooks; hook; hook = hook->next)
        emit_own_line(emitter, "cap_rt_declare_hook(%s, %s)", name, hook->keyword->text);
    emit_line_for(emitter, process->name,
                  "cap_rt_table cap_rt_process cap_process_%s = {\"%s\", %d * sizeof(%s), __alignof__(%s), 0, 0", name,
                  name, process->variables != NULL, name, name);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const struct hook *hook = process->hooks;
        while (hook && !is(hook->keyword, sections[i]))
            hook = hook->next;
        if (hook)
            emit(emitter, ", {cap_hook_%s__%s, __FILE__, %d}", name, sections[i], presumed_line(hook->keyword));
        else
            emit(emitter, ", {0, 0, 0}");
    }
    emit(emitter, "};");
}

// They follow the whole process, so that they see all of it, and keep their order, since they may hold directives.
static void emit_bodies(struct emitter *emitter, const struct process *process)
{
    const struct hook *hook = process->hooks;
    const struct operation *operation = process->operations;
    while (hook || operation) {
        if (hook && (!operation || hook->keyword < operation->signature.name)) {
            emit_line_for(emitter, hook->keyword, "cap_rt_define_hook(%s, %s)", process->name->text,
                          hook->keyword->text);
            emit_span(emitter, group(hook->brace));
            hook = hook->next;
        } else {
            if (operation->brace)
                emit_span(emitter, (struct span){operation->signature.name, after(operation->brace)});
            operation = operation->next;
        }
    }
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
        emit_real_thread(emitter, process);
    }
    for (const struct operation *operation = process->operations; operation; operation = operation->next) {
        emit_own_line(emitter, "extern cap_rt_operation cap_operation_%s;", symbol_of(emitter, operation));
        if (operation->signature.parameters)
            emit_parameters(emitter, operation);
    }
    emit_instances(emitter, process->instances);
    emit_bodies(emitter, process);
}

void emit_instances(struct emitter *emitter, const struct instance *list)
{
    for (const struct instance *instance = list; instance; instance = instance->next) {
        const char *name = instance->name->text;
        emit_line_for(emitter, instance->name, "%s%scap_rt_instance cap_instance_%s",
                      instance->storage ? instance->storage->text : "", instance->storage ? " " : "", name);
        if (is_extern(instance->storage)) {
            emit(emitter, ";");
            continue;
        }
        emit(emitter, " = {\"%s\", &cap_process_%s, 0, 0};", name, instance->type_name->text);
        emit_own_line(emitter, "cap_rt_register(an_instance, cap_instance_%s)", name);
    }
}
