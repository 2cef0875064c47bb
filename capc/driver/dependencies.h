// Makefile rules that list what an output was made from. The C compiler never sees a .ph header, so capc adds those.
#pragma once

#include "driver/options.h"

const char *escape_for_make(struct arena *arena, const char *path);

// The rule of a translation alone. `target` is the output, unless the options name others.
const char *translation_rule(struct options *options, const struct unit *unit, const char *target);

// The C compiler's rules, with each .pc file and its headers in place of its translation.
const char *mend_rules(struct options *options, const char *rules);
// Does that to the files that the compiler has written.
void mend_rule_files(struct options *options);
// Whether the rules go to standard output instead.
bool prints_rules(const struct options *options);
