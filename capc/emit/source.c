// Copies a source through to the output, byte for byte, apart from its CAP constructs and .ph headers.
#include "base/diagnostics.h"
#include "base/files.h"
#include "emit/emitter.h"

#include <inttypes.h>
#include <string.h>

// Headers without guards can include each other in ever more ways.
enum { LARGEST_OUTPUT = 1 << 28 };

static void emit_item(struct emitter *emitter, const struct item *item)
{
    bool is_inline = item->is_in_parentheses || item->kind == ITEM_COUNT || item->kind == ITEM_SET_COUNT;
    if (is_inline)
        move_to(emitter, item->text.first);
    emitter->no_directives += is_inline;
    switch (item->kind) {
    case ITEM_TOKEN:
        emit_token(emitter, item);
        break;
    case ITEM_PROCESS:
        emit_process(emitter, item);
        break;
    case ITEM_INSTANCES:
        emit_instances(emitter, item->instances);
        break;
    case ITEM_SHARED:
        emit_shared(emitter, item);
        break;
    case ITEM_LOOP:
        emit_parallel_for(emitter, item);
        break;
    case ITEM_LOOP_BODIES:
        emit_loop_bodies(emitter, item);
        break;
    case ITEM_GLOBAL:
        emit(emitter, ";");
        emit_presence(emitter, item);
        break;
    case ITEM_DEFINITION:
        (item->definition->is_leaf ? emit_leaf : emit_parallel_operation)(emitter, item);
        break;
    case ITEM_CALL:
        emit_call(emitter, item);
        break;
    case ITEM_MAIN:
        emit_start_of_main(emitter, item);
        break;
    case ITEM_QUALIFIER:
        break;
    default:
        emit_count(emitter, item);
    }
    if (is_inline) {
        emit_line_for(emitter, item->text.end - 1, "%s", "");
        emitter->no_directives--;
        emitter->is_adrift = true;
    }
}

// Directives

static void emit_file(struct emitter *emitter, struct source *source);

static void emit_header(struct emitter *emitter, struct lexeme *directive)
{
    struct source *header = directive->directive->header;
    bool is_guarded = header->is_once || header->guard_branch;
    if (header->is_being_emitted || (is_guarded && header->is_surely_emitted))
        return;
    if (emitter->output->length > LARGEST_OUTPUT || emitter->include_depth == NESTING_LIMIT) {
        if (!emitter->unit->error_count)
            error_at(emitter->unit, only(directive), "headers include each other too often: give them guards");
        return;
    }
    emitter->conditional_includes += is_conditional(directive);
    emitter->include_depth++;
    header->is_surely_emitted |= !emitter->conditional_includes;
    if (header->is_once) {
        uint64_t name = hash_text(hash_text(HASH_START, base_name(header->path)), header->text);
        emit_own_line(emitter, "#ifndef cap_once_%" PRIx64 "\n#define cap_once_%" PRIx64 "\n", name, name);
    }
    emit_own_line(emitter, "cap_rt_enter_header\n");
    emit_file(emitter, header);
    emit_own_line(emitter, "cap_rt_leave_header\n");
    if (header->is_once)
        emit_own_line(emitter, "#endif\n");
    emitter->line = 0;
    emitter->include_depth--;
    emitter->conditional_includes -= is_conditional(directive);
}

// The C compiler looks for a quoted header beside the generated file, not beside the source that names it.
// Returns the path that leads it to the right one, or NULL if the directive can stay.
static const char *redirected_include(struct emitter *emitter, const struct lexeme *directive)
{
    struct arena *arena = &emitter->unit->arena;
    const char *name = directive->directive->file_name, *folder = folder_of(arena, directive->source->path);
    if (!directive->directive->is_quoted || *name == '/' || !is_file(join_path(arena, folder, name)))
        return NULL;
    const char *here = real_path(arena, folder), *searched = real_path(arena, emitter->options->folder);
    if (same(here, searched) && !(emitter->options->is_temporary && starts_with(name, "..")))
        return NULL;
    const char *path =
        join_path(arena, emitter->options->is_temporary ? here : relative_path(arena, searched, here), name);
    return strpbrk(path, "\"\n") ? NULL : path;
}

// A piece of a source that is being copied.
struct cursor {
    struct source *source;
    int offset, line;
};

static void copy_up_to(struct emitter *emitter, const struct cursor *cursor, int offset)
{
    copy_source(emitter, cursor->source, cursor->offset, offset, cursor->line);
}

static void resume_after(struct cursor *cursor, const struct lexeme *last)
{
    *cursor = (struct cursor){last->source, last->offset + last->length, last_line_of(last)};
}

// If the preprocessor skips a branch, it skips the #line directives in it too.
static bool may_have_skipped_lines(const struct emitter *emitter, const struct lexeme *directive)
{
    enum directive_kind kind = directive->directive->kind;
    return (kind == DIRECTIVE_ELSE || kind == DIRECTIVE_ENDIF) && emitter->last_replaced &&
           emitter->last_replaced >= directive->partner;
}

static void emit_directive(struct emitter *emitter, struct cursor *cursor, struct lexeme *at)
{
    const struct directive *directive = at->directive;
    bool is_include = directive->kind == DIRECTIVE_INCLUDE || directive->kind == DIRECTIVE_EMBED;
    const char *path = is_include && !directive->header ? redirected_include(emitter, at) : NULL;
    if (directive->first_of && !emitter->is_in_loop_bodies) {
        copy_up_to(emitter, cursor, at->offset);
        save_macros(emitter, at);
        *cursor = (struct cursor){at->source, at->offset, at->line};
    }
    if (directive->starts_skipping) { // an `#if 0` block need not be C, so the C compiler is spared it
        copy_up_to(emitter, cursor, at->offset + at->length);
        emit(emitter, "\n");
        *cursor = (struct cursor){at->source, at[1].offset, at[1].line};
        emitter->last_replaced = at;
        emitter->source = at->source; // a #line here would be skipped
        emitter->line = at[1].line;
        return;
    }
    if (may_have_skipped_lines(emitter, at)) {
        copy_up_to(emitter, cursor, at->offset + at->length);
        emitter->line = 0;
    } else if (directive->header || path || directive->kind == DIRECTIVE_ONCE) {
        copy_up_to(emitter, cursor, at->offset);
        if (directive->header)
            emit_header(emitter, at);
        else if (path)
            emit_line_for(
                emitter, at, "#%s \"%s\" %s", directive->words.first->text, path,
                spell(&emitter->unit->arena, (struct span){directive->words.first + 2, directive->words.end}));
        emitter->last_replaced = at;
    } else {
        return;
    }
    resume_after(cursor, at);
}

// Leaves the cursor at the last stretch, which the caller copies.
static void emit_lexemes(struct emitter *emitter, struct cursor *cursor, struct span span)
{
    for (struct lexeme *at = span.first; at < span.end; at++) {
        if (at->kind == LEXEME_DIRECTIVE) {
            emit_directive(emitter, cursor, at);
        } else if (at->item) {
            const struct item *item = at->item;
            copy_up_to(emitter, cursor, at->offset);
            emit_item(emitter, item);
            at = item->text.end - 1;
            emitter->last_replaced = at;
            resume_after(cursor, at);
        }
    }
}

void emit_span(struct emitter *emitter, struct span span)
{
    if (is_empty(span))
        return;
    struct cursor cursor = {span.first->source, span.first->offset, span.first->line};
    move_to(emitter, span.first);
    emit_lexemes(emitter, &cursor, span);
    copy_up_to(emitter, &cursor, span.end[-1].offset + span.end[-1].length);
}

static void emit_file(struct emitter *emitter, struct source *source)
{
    struct cursor cursor = {source, 0, 1};
    source->is_being_emitted = true;
    emitter->last_replaced = NULL;
    emit_lexemes(emitter, &cursor, source->lexemes);
    copy_up_to(emitter, &cursor, source->length);
    if (source->length >= 2 && source->text[source->length - 2] == '\\')
        emit(emitter, "\n");
    source->is_being_emitted = false;
}

void emit_unit(struct unit *unit, const struct emit_options *options, struct text *output)
{
    struct emitter emitter = {.unit = unit, .options = options, .output = output, .output_line = 1, .line = 1};
    emit(&emitter, "/* Generated by capc. Edit the .pc file instead. */\n");
    emit_line_for(&emitter, unit->source->lexemes.first - 1, "#include <cap/generated.h>");
    emit_token_list(&emitter);
    for (int number = 0; number < unit->loop_count; number++)
        emit_own_line(&emitter, "static cap_rt_unused cap_rt_loop cap_loop%d;", number);
    if (unit->processes.count)
        emit_own_line(&emitter, "cap_rt_register_file(%s)", quote(&unit->arena, unit->source->path));
    note_first_directives(unit);
    emit_file(&emitter, unit->source);
    emit_watched_globals(&emitter);
}
