// Quantities and names as the observers print them.
#pragma once

#include "record/observe.h"

#include <stdio.h>

// Returned by value, so that several fit in one printf.
struct quantity {
    char text[32];
};

struct quantity as_time(double nanoseconds); // "12.3 ms"
struct quantity as_bytes(uint64_t bytes);    // "4.50 MiB"

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *kind_name(enum function_kind kind);

// "leaf", "split" or "merge", unless its role says more: "range", "exchange" and so on.
const char *category_name(const struct function *function, enum event_role role);

// "drop", "vote", "retry" and so on.
const char *mark_name(enum mark mark);

// "main()" for the first of the program's own threads to call, then "caller 2" and so on.
struct quantity caller_name(uint32_t caller);

// A JSON string, in valid UTF-8, that can stand inside an HTML <script> too. The caller frees it.
char *quote_for_json(const char *text);
void put_json_string(FILE *out, const char *text);
void put_html_text(FILE *out, const char *text);
