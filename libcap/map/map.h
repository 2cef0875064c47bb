// A configuration map as its file gives it: the processes, and the rules that place threads in them.
//
// map_text.c turns the file's bytes into UTF-8 and words errors, map_parse.c reads the grammar, and map_names.c finds
// the threads that a quoted name means. Only the first error is kept, and nothing here exits but map_exit_on_error.
#pragma once

#include "layout.h"

#include <stddef.h>

enum { MAX_MAP_BYTES = 16 << 20 }; // room for a line on each of several hundred thousand threads

// One member of a path, with the elements of it that are meant. A member that is no array has the one element 0.
struct selector {
    int member;
    bool all;
    int first, last;
    size_t place; // in the map's text
};

// A set of threads, such as Node[*].Disk[0..3].
struct pattern {
    const cap_rt_instance *instance;
    int depth;
    struct selector *path;
};

struct rule {
    struct pattern threads;
    int *processes;
    int process_count;
    bool blocks; // each gets consecutive threads; otherwise they are dealt in turn
};

struct map {
    const char *file;
    char *text;
    char *error;               // whole, with its place and the source line
    struct process *processes; // the user process first
    int process_count;
    struct rule *rules;
    int rule_count;
};

// Both fill a zeroed map whose `file` is set, and return false if they set its error.
bool map_load(struct map *map);
bool map_parse(struct map *map, const void *bytes, size_t size);
void map_free(struct map *map);

// These set `text`, to UTF-8 with \n ending each line, from the map's file or from its bytes. They may set the error.
void map_read(struct map *map, const char *what);
void map_decode(struct map *map, const char *bytes, size_t size);

void map_fail(struct map *map, size_t place, const char *format, ...) __attribute__((format(printf, 3, 4)));
void map_exit_on_error(const struct map *map);

// The length of the white space character that starts `text`, or 0.
size_t map_space_length(const char *text);

// Whether ssh would take this for a host's name or address, and for nothing else.
bool is_host_name(const char *host);

// A to Z, then AA, AB and so on. The caller frees it.
char *name_of_process(int number);

// Whether the program declares this instance, which it does not with `caller` and the one that holds Loop[].
static inline bool is_declared(const cap_rt_instance *instance)
{
    return instance->kind == cap_rt_declared;
}

// Finds the threads that the text from `start` to `end` names. The caller frees the pattern's path.
struct pattern map_resolve(struct map *map, size_t start, size_t end);
