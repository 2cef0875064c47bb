// Adds a line in CAP's terms to AddressSanitizer's report, and ends the whole program, in whatever process the slip
// was.
#include "notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The thread that slipped may hold a lock that an orderly end needs.
enum { SECONDS_TO_END = 10 };

void __asan_set_error_report_callback(void (*callback)(const char *report));
void __sanitizer_set_death_callback(void (*callback)(void));
const char *__asan_locate_address(const void *address, char *name, size_t name_size, void **region,
                                  size_t *region_size);

static bool has_slipped;
static THREAD_LOCAL char *sanitizer_report;

// Leaks after a slip would only bury it.
__attribute__((weak, visibility("default"))) int __lsan_is_turned_off(void)
{
    return has_slipped;
}

void report(struct place place, const char *text)
{
    has_slipped = true;
    if (place.file)
        fprintf(stderr, "%s:%d: CAP error: %s\n", place.file, place.line, text);
    else
        fprintf(stderr, "CAP error: %s\n", text);
}

// A process that merely died would be a loss, which `else` and `retry` can survive.
static _Noreturn void end_program(void)
{
    has_slipped = true;
    alarm(SECONDS_TO_END);
    exit(STATUS_FAILED);
}

void slip(struct place place, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report(place, text);
    end_program();
}

// Frames read "#1 0x55d0 in main /src/farm.pc:12", perhaps with a column. The program's own has no such folder.
static struct place first_own_frame(char *text)
{
    char *frames = strstr(text, "    #0 ");
    for (char *line; frames && (line = strsep(&frames, "\n")) && *line;) {
        char *function = strstr(line, " in "), *file = function ? strchr(function + strlen(" in "), ' ') : NULL;
        char *colon = file ? strchr(++file, ':') : NULL;
        if (!colon || strstr(file, "sanitizer") || strstr(file, "libcap/") || strstr(file, "/cap/") ||
            strstr(file, "sysdeps/") || strstr(file, "/bits/"))
            continue;
        *colon = '\0';
        return (struct place){file, (int)strtol(colon + 1, NULL, 10)};
    }
    return (struct place){0};
}

static const char *describe_heap_fault(const char *address)
{
    void *region = NULL;
    size_t size = 0;
    if (strcmp(__asan_locate_address(address, NULL, 0, &region, &size), "heap") != 0 || size < NOTE_ROOM)
        return NULL;
    const struct history *note = region;
    if (note->kind == A_TOKEN && note->fate != ALIVE)
        return format_text("this %s is used after %s", note->element.cap_type_->name, describe_fate(note));
    return note->kind == AN_ARRAY ? describe_array_fault(note, address) : NULL;
}

static void keep_report(const char *text)
{
    sanitizer_report = strdup(text);
}

// This runs when the sanitizer has printed its report, and has let go of its locks.
static void explain_and_end(void)
{
    if (!sanitizer_report)
        return;
    const char *mention = strstr(sanitizer_report, "address 0x");
    const char *address = mention ? (const char *)(uintptr_t)strtoull(mention + strlen("address "), NULL, 16) : NULL;
    struct place place = first_own_frame(sanitizer_report);
    const char *cause = describe_loop_fault(address);
    if (cause || (cause = describe_heap_fault(address)))
        report(place, cause);
    sanitizer_report = NULL;
    end_program();
}

__attribute__((constructor(101))) static void listen_to_sanitizer(void)
{
    __asan_set_error_report_callback(keep_report);
    __sanitizer_set_death_callback(explain_and_end);
}
