// Memory that is freed all at once, and text that grows.
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 64 << 10, ALIGNMENT = sizeof(long long) };

struct block {
    struct block *next;
    long long bytes[];
};

void *reallocate(void *memory, size_t size)
{
    memory = realloc(memory, size);
    if (!memory) {
        fputs("capc: error: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size >= arena->left) {
        size_t room = size + BLOCK_SIZE;
        struct block *block = reallocate(NULL, sizeof *block + room);
        block->next = arena->blocks;
        *arena = (struct arena){block, (char *)block->bytes, room};
    }
    void *memory = arena->free;
    arena->free += size;
    arena->left -= size;
    return memset(memory, 0, size);
}

char *arena_copy(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    struct text text = {0};
    text_vformat(&text, format, arguments);
    return text_finish(&text, arena);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return result;
}

void arena_free(struct arena *arena)
{
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}

static void make_room(struct text *text, size_t more)
{
    if (!text->bytes || text->length + more >= text->room) {
        text->room = 2 * (text->length + more) + 128;
        text->bytes = reallocate(text->bytes, text->room);
    }
}

void text_add(struct text *text, const char *bytes, size_t length)
{
    make_room(text, length);
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    make_room(text, 0);
    size_t length = (size_t)vsnprintf(text->bytes + text->length, text->room - text->length, format, arguments);
    if (text->length + length >= text->room) {
        make_room(text, length);
        vsnprintf(text->bytes + text->length, length + 1, format, again);
    }
    text->length += length;
    va_end(again);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

char *text_finish(struct text *text, struct arena *arena)
{
    char *copy = arena_copy(arena, text->bytes, text->length);
    free(text->bytes);
    *text = (struct text){0};
    return copy;
}

bool same(const char *left, const char *right)
{
    return *left == *right && strcmp(left, right) == 0;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && same(text + length - tail, suffix);
}

bool is_among(const char *word, const char *words)
{
    if (!*word)
        return false;
    for (const char *at = strchr(words, *word); at; at = strchr(at + 1, *word)) {
        size_t length = 0;
        while (word[length] && word[length] != ' ' && word[length] == at[length])
            length++;
        if (!word[length] && (at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}
