// The checks of `capc -fsanitize=cap`. AddressSanitizer finds the bad access; these arrange memory so that it can, and
// say what happened in CAP's terms.
#pragma once

#include "base/support.h"
#include "tokens/checks.h"

struct place {
    const char *file; // NULL where the runtime acted
    int line;
};

enum fate { ALIVE, DELETED, TAKEN_BY_CALL, PUBLISHED };
enum { A_TOKEN = 0x70ce4a11, AN_ARRAY = 0x0a77a4a1 }; // unlikely in other blocks

struct history {
    char reused_by_malloc[16];
    unsigned kind;
    volatile enum fate fate; // this and `end` are written just before the block is freed, and read after
    volatile struct place end;
    struct place origin;
    cap_rt_element element; // of a token, only its type
    union {
        struct {
            struct history *next, **link; // among the tokens that the program's own threads hold
            bool came_from_call;
        };
        struct {
            size_t open_bytes, size;
            bool is_view;
        };
    };
};

_Static_assert(sizeof(struct history) <= NOTE_ROOM, "a note has outgrown its room");

// How the token that this thread is deleting ends, and so its arrays.
extern THREAD_LOCAL struct ending {
    enum fate fate;
    struct place place;
} ending;

// These return text that is never freed, since the program is about to end.
const char *describe_fate(const struct history *note);
const char *describe_array_fault(const struct history *note, const char *address);
// NULL if this thread is in no loop, or the address has nothing to do with it.
const char *describe_loop_fault(const char *address);

void report(struct place place, const char *text);
_Noreturn void slip(struct place place, const char *format, ...) __attribute__((format(printf, 2, 3)));

// AddressSanitizer's own, which not every compiler has a header for.
void *__asan_region_is_poisoned(void *start, size_t size);
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
