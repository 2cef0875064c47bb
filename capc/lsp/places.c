// Between capc's offsets in UTF-8 and the protocol's positions.
#include "lsp/lsp.h"

#include <string.h>

// A character's first byte stands for all its code units.
static int units_of(char byte)
{
    return (byte & 0xC0) == 0x80 ? 0 : (byte & 0xF8) == 0xF0 ? 2 : 1;
}

json_t *position_at(const struct source *source, int offset, int line)
{
    int column = 0, at = offset;
    for (; at > 0 && source->text[at - 1] != '\n'; at--)
        column += units_of(source->text[at - 1]);
    return json_pack("{si si}", "line", line - 1, "character", column + (at == 0 && source->counts_byte_order_mark));
}

json_t *range_of(struct span span)
{
    const struct lexeme *first = span.first, *last = span.end - 1;
    json_t *start = position_at(first->source, first->offset, first->line);
    return json_pack("{so so}", "start", start, "end",
                     is_empty(span) ? json_incref(start)
                                    : position_at(last->source, last->offset + last->length, last_line_of(last)));
}

json_t *location_of(struct span span)
{
    return json_pack("{so so}", "uri", uri_of(span.first->source->path), "range", range_of(span));
}

int offset_of(const struct source *source, const json_t *position)
{
    json_int_t line = json_integer_value(json_object_get(position, "line"));
    json_int_t column = json_integer_value(json_object_get(position, "character"));
    int at = 0;
    for (; line > 0 && at < source->length; at++)
        line -= source->text[at] == '\n';
    if (column > 0)
        column -= at == 0 && source->counts_byte_order_mark;
    for (; at < source->length && source->text[at] != '\n' && (column > 0 || units_of(source->text[at]) == 0); at++)
        column -= units_of(source->text[at]);
    return at;
}

struct lexeme *lexeme_before(const struct source *source, int offset)
{
    struct lexeme *low = source->lexemes.first, *high = source->lexemes.end;
    while (low < high) {
        struct lexeme *middle = low + (high - low) / 2;
        if (middle->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}
