// The folders in which the C compiler would look for a header, in its order. capc looks for .ph headers in the same.
#pragma once

#include "driver/flags.h"

struct search_flags {
    struct strings quote, plain, system, after; // -iquote, -I, -isystem, -idirafter
    const char *prefix, *sysroot;
    bool omits_standard;
};

void notice_search_flag(struct search_flags *search, struct arena *arena, struct flag flag);
void set_search_path(const struct search_flags *search, struct unit *unit);
