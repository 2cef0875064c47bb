// As much of C's declarations as capc needs: members, parameters and typedefs.
#include "parse/c_declarations.h"

bool is_qualifier(const struct lexeme *word)
{
    return is_any(word, "const volatile restrict register static extern typedef inline auto _Noreturn _Thread_local "
                        "__const __volatile__ __restrict __restrict__ __inline __inline__ __extension__ __thread "
                        "constexpr thread_local") ||
           (is(word, "_Atomic") && !is(word + 1, "("));
}

bool is_basic_type(const struct lexeme *word)
{
    return is_any(word, "void char short int long float double signed unsigned _Bool _Complex __int128");
}

struct lexeme *after_attribute(struct lexeme *at)
{
    if (is(at, "[") && is(at + 1, "["))
        return after(at);
    bool is_attribute = is(at + 1, "(") && is_any(at, "__attribute__ __attribute _Alignas alignas __asm__ asm");
    return is_attribute ? after(at + 1) : NULL;
}

bool declares_function(const struct declarator *declarator)
{
    return declarator->parameters && declarator->parameters - 1 == declarator->name;
}

bool declares_open_array(const struct declarator *declarator)
{
    return declarator->name && declarator->bracket == declarator->name + 1 && is(declarator->bracket + 1, "]");
}

bool has_word(struct span span, const char *words)
{
    for (struct lexeme *at = span.first; at < span.end; at = after(at))
        if (is_any(at, words))
            return true;
    return false;
}

static struct lexeme *read_tag(struct declaration *declaration, struct lexeme *at)
{
    struct lexeme *end = declaration->text.end;
    declaration->type_name = NULL;
    bool is_enum = is(at, "enum");
    declaration->tag_keyword = at++;
    while (at < end && after_attribute(at))
        at = after_attribute(at);
    if (at < end && is_word(at))
        declaration->type_name = at++;
    if (is_enum && at < end && is(at, ":") && is_word(at + 1)) { // C23's underlying type
        struct lexeme *body = find_outside_brackets((struct span){at, end}, "{");
        at = body < end ? body : at;
    }
    if (at < end && is(at, "{")) {
        declaration->body = at;
        at = after(at);
    }
    return at;
}

// After a type, a word is the declared name, unless another follows as in `double complex z`.
static bool is_followed_by_declarator(struct lexeme *word, struct lexeme *end)
{
    return word + 1 < end && (is(word + 1, "*") || (is_word(word + 1) && !after_attribute(word + 1)));
}

static struct lexeme *read_specifiers(struct declaration *declaration)
{
    struct lexeme *at = declaration->text.first, *end = declaration->text.end;
    bool has_type = false;
    while (at < end && (is_word(at) || after_attribute(at))) {
        if (after_attribute(at)) {
            at = after_attribute(at);
            continue;
        }
        if (is_qualifier(at)) {
            at++;
            continue;
        }
        if (is_any(at, "struct union enum"))
            at = read_tag(declaration, at);
        else if (is_basic_type(at))
            at++;
        else if (is(at + 1, "(") && (is_any(at, "_BitInt _Atomic typeof __typeof__ typeof_unqual") ||
                                     (!has_type && !is(at + 2, "*")))) // or a macro
            at = after(at + 1);
        else if (!has_type || is_followed_by_declarator(at, end))
            declaration->type_name = at++;
        else
            break;
        has_type = true;
    }
    return at < end ? at : end;
}

static struct declarator *read_declarator(struct arena *arena, struct span text)
{
    struct declarator *declarator = NEW(arena, struct declarator);
    declarator->text = text;
    struct lexeme *at = text.first;
    for (; at < text.end && !declarator->name; at++) {
        struct lexeme *after_it = after_attribute(at);
        if (after_it)
            at = after_it - 1;
        else if (is_any(at, "[ : = ) {"))
            break;
        else if (is(at, "*") && declarator->star_count++ == 0)
            declarator->star = at;
        else if (is_word(at) && !is_qualifier(at))
            declarator->name = at;
    }
    for (; at < text.end && !declarator->equals && !is(at, ":"); at = after(at)) {
        if (after_attribute(at))
            at += is_word(at);
        else if (is(at, "[") && !declarator->bracket)
            declarator->bracket = at;
        else if (is(at, "(") && !declarator->parameters && (at - 1 == declarator->name || is(at - 1, ")")))
            declarator->parameters = at;
        else if (is(at, "="))
            declarator->equals = at;
    }
    return declarator;
}

struct declaration *read_declaration(struct arena *arena, struct span text)
{
    struct declaration *declaration = NEW(arena, struct declaration);
    declaration->text = text;
    declaration->specifiers = (struct span){text.first, read_specifiers(declaration)};
    struct span rest = {declaration->specifiers.end, text.end};
    struct declarator **last = &declaration->declarators;
    do {
        *last = read_declarator(arena, take_until(&rest, ","));
        last = &(*last)->next;
    } while (!is_empty(rest));
    return declaration;
}

static struct declaration *read_list(struct arena *arena, struct span rest, const char *separator)
{
    struct declaration *list = NULL, **last = &list;
    while (!is_empty(rest)) {
        struct span text = take_until(&rest, separator);
        if (!is_empty(text)) {
            *last = read_declaration(arena, text);
            last = &(*last)->next;
        }
    }
    return list;
}

struct declaration *read_members(struct arena *arena, struct span text)
{
    return read_list(arena, text, ";");
}

struct declaration *read_parameters(struct arena *arena, struct lexeme *parenthesis)
{
    if (!parenthesis || (is(parenthesis + 1, "void") && is(parenthesis + 2, ")")))
        return NULL;
    return read_list(arena, inside(parenthesis), ",");
}

int count_declarations(const struct declaration *list)
{
    int count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

char *spell_type(struct arena *arena, struct span specifiers)
{
    struct text text = {0};
    for (struct lexeme *at = specifiers.first; at < specifiers.end; at = after(at)) {
        if (after_attribute(at))
            at += is_word(at);
        else if (!is_qualifier(at) || is(at, "_Atomic"))
            text_format(&text, "%s%s", text.length && !is_opener(at) ? " " : "", spell(arena, group(at)));
    }
    return text_finish(&text, arena);
}
