// Comment lines. Most say nothing to a program, but all the formats keep their directives in them too.
#include "reader.h"

#include <string.h>
#include <strings.h>

// What follows `word`, in any letter case, if the text begins with it as a whole word.
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(text, word, length) != 0)
        return NULL;
    char next = text[length];
    return !next || is_blank(next) || is_digit(next) || strchr("+-:=", next) ? past_blanks(text + length) : NULL;
}

static const char *after_separator(const char *text)
{
    return text && (*text == '=' || *text == ':') ? past_blanks(text + 1) : NULL;
}

static bool is_point(const char *text, int64_t *x, int64_t *y)
{
    return take_point(&text, x, y) && (!*text || *text == '#');
}

// #CXRLE Pos=-3,5 Gen=100
static bool read_golly_extension(struct reader *reader, const char *text)
{
    struct pattern *pattern = reader->pattern;
    const char *position = strcasestr(text, "pos"), *generation = strcasestr(text, "gen");
    if (position) {
        position = after_separator(after_word(position, "pos"));
        if (!position || !take_point(&position, &pattern->x, &pattern->y))
            return source_fail(reader->source, "expected Pos=X,Y, with whole numbers of at most 18 digits");
        pattern->from_centre = true;
    }
    // The count only goes into the output's comment, so one that is too large to keep starts again at 0.
    generation = generation ? after_separator(after_word(generation, "gen")) : NULL;
    if (generation && is_digit(*generation))
        take_integer(&generation, &pattern->generation);
    return true;
}

// #P, or #P X Y, begins a block of Life 1.05.
static bool read_block_start(struct reader *reader, const char *text)
{
    int64_t x = 0, y = 0;
    if (*text && !is_point(text, &x, &y)) {
        bool is_prose = !reader->has_life_header && !reader->has_blocks;
        return is_prose || source_fail(reader->source, "expected #P X Y, with whole numbers of at most 18 digits");
    }
    reader->has_blocks = true;
    reader->left = x;
    reader->row = y;
    return true;
}

static bool read_directive(struct reader *reader, const char *text)
{
    const char *rest;
    int64_t x, y;
    if ((rest = after_word(past_blanks(text), "life")) && (!strncmp(rest, "1.05", 4) || !strncmp(rest, "1.06", 4)))
        reader->has_life_header = true;
    else if ((rest = after_word(text, "cxrle")))
        return read_golly_extension(reader, rest);
    else if ((rest = after_word(text, "p")))
        return read_block_start(reader, rest);
    else if ((rest = after_word(text, "r")) && *rest && !is_point(rest, &x, &y)) // XLife's #R X Y is no rule
        return reader_set_rule(reader, rest);
    else if (after_word(text, "mcell"))
        return source_fail(reader->source, "MCell files are not supported; save the pattern as RLE");
    return true;
}

// "!Rule: B36/S23" is how plaintext files name a rule. Prose may begin in the same way.
static bool read_rule_remark(struct reader *reader, const char *text)
{
    const char *rule = after_separator(after_word(past_blanks(text), "rule"));
    if (!rule)
        return true;
    struct full_rule parsed;
    struct problem ignored;
    bool is_rule = (strchr(rule, '/') && !strpbrk(rule, " \t")) || full_rule_parse(rule, &parsed, &ignored);
    return !is_rule || reader_set_rule(reader, rule);
}

bool read_comment(struct reader *reader)
{
    char line[LONGEST_DIRECTIVE];
    source_take_line(reader->source, line, sizeof line);
    return line[0] == '#' ? read_directive(reader, line + 1) : read_rule_remark(reader, line + 1);
}
