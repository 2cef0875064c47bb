#include "text.h"

#include "base/support.h"

#include <stdlib.h>
#include <string.h>

// Three significant digits, in the largest unit that leaves a whole part.
static struct quantity scale(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; value >= 999.5 && unit[1]; unit++)
        value /= step;
    struct quantity quantity;
    int decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, *unit);
    return quantity;
}

struct quantity as_time(double nanoseconds)
{
    return scale(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct quantity as_bytes(uint64_t bytes)
{
    return scale((double)bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

const char *kind_name(enum function_kind kind)
{
    return kind == FUNCTION_LEAF ? "leaf" : kind == FUNCTION_SPLIT ? "split" : "merge";
}

const char *category_name(const struct function *function, enum event_role role)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_RANGE] = "range",       [ROLE_COMBINE] = "combine",     [ROLE_EACH] = "each",
        [ROLE_EXCHANGE] = "exchange", [ROLE_ALLREDUCE] = "allreduce", [ROLE_HOOK] = "hook"};
    return names[role] ? names[role] : kind_name(function->kind);
}

const char *mark_name(enum mark mark)
{
    static const char *const names[MARK_COUNT] = {
        [MARK_DROP] = "drop",    [MARK_VOTE] = "vote",         [MARK_RETRY] = "retry",
        [MARK_SAVE] = "save",    [MARK_ROLLBACK] = "rollback", [MARK_CHECKPOINT] = "checkpoint",
        [MARK_RESUME] = "resume"};
    return names[mark];
}

struct quantity caller_name(uint32_t caller)
{
    struct quantity name = {"main()"};
    if (caller > 0)
        snprintf(name.text, sizeof name.text, "caller %u", caller + 1);
    return name;
}

// The length of the UTF-8 character that starts `text`, or 0 if it is malformed.
static int character_length(const unsigned char *text)
{
    int length = *text < 0x80 ? 1 : *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf5 ? 4 : 0;
    for (int i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    bool out_of_range = (*text == 0xe0 && text[1] < 0xa0) || (*text == 0xed && text[1] > 0x9f) ||
                        (*text == 0xf0 && text[1] < 0x90) || (*text == 0xf4 && text[1] > 0x8f);
    return out_of_range ? 0 : length;
}

// `escape` is the format for a character's number.
static char *escape_text(const char *text, const char *quote, const char *escape)
{
    char *escaped = allocate_zeroed(8 * strlen(text) + 3, 1), *out = stpcpy(escaped, quote);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        int length = character_length(c);
        if (length == 0 || *c < ' ' || strchr("\"'\\<>&", *c))
            out += sprintf(out, escape, length ? *c : 0xfffd);
        else
            out = mempcpy(out, c, (size_t)length);
        c += MAX(length, 1);
    }
    stpcpy(out, quote);
    return escaped;
}

char *quote_for_json(const char *text)
{
    return escape_text(text, "\"", "\\u%04x");
}

void put_json_string(FILE *out, const char *text)
{
    char *string = quote_for_json(text);
    fputs(string, out);
    free(string);
}

void put_html_text(FILE *out, const char *text)
{
    char *escaped = escape_text(text, "", "&#%d;");
    fputs(escaped, out);
    free(escaped);
}
