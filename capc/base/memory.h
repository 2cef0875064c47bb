// Memory that is freed all at once, and text that grows.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct arena {
    struct block *blocks;
    char *free;
    size_t left;
};

// Zeroed memory. These end the program with a message when there is none.
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t size) __attribute__((returns_nonnull));
#define NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))

char *arena_copy(struct arena *arena, const char *bytes, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF(2);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments);
void arena_free(struct arena *arena);

// `bytes` is a C string once anything has been added.
struct text {
    char *bytes;
    size_t length, room;
};

void text_add(struct text *text, const char *bytes, size_t length);
void text_format(struct text *text, const char *format, ...) PRINTF(2);
void text_vformat(struct text *text, const char *format, va_list arguments);
// Moves the text into the arena, and leaves it empty.
char *text_finish(struct text *text, struct arena *arena);

bool same(const char *left, const char *right);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
// Whether `word` is among the space-separated `words`.
bool is_among(const char *word, const char *words);
