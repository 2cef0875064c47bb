// No source may crash or hang capc.
#include "base/diagnostics.h"
#include "emit/graph.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);

// The word or sign at a random place.
static size_t pick(const uint8_t *bytes, size_t length, unsigned *seed, size_t *size)
{
    size_t first = (size_t)rand_r(seed) % length, end = first + 1;
    if (isalnum(bytes[first])) {
        while (first > 0 && isalnum(bytes[first - 1]))
            first--;
        while (end < length && isalnum(bytes[end]))
            end++;
    }
    *size = end - first;
    return first;
}

// Changed bytes mostly unbalance a bracket, which ends the analysis early. Changed words get further.
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    uint8_t word[32];
    size_t size, old_size;
    if (length == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(bytes, length, room);
    size_t from = pick(bytes, length, &seed, &size), to = pick(bytes, length, &seed, &old_size);
    if (size > sizeof word || strchr("()[]{}", bytes[from]) || length + size > room)
        size = 0;
    if (strchr("()[]{}", bytes[to]))
        old_size = 0;
    memcpy(word, bytes + from, size);
    memmove(bytes + to + size, bytes + to + old_size, length - to - old_size);
    memcpy(bytes + to, word, size);
    return length + size - old_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct unit unit = {0};
    struct text output = {0};
    if (analyse(&unit, source_from_text(&unit.arena, "fuzz.pc", (const char *)bytes, length))) {
        struct graph graph = {0};
        emit_unit(&unit, &(struct emit_options){"fuzz.c", ".", false, length % 2}, &output);
        draw_unit(&graph, &unit);
        finish_graph(&graph, &unit.arena);
    }
    format_diagnostics(&unit, length % 2, &output);
    free(output.bytes);
    arena_free(&unit.arena);
    return 0;
}
