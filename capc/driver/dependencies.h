// Makefile rules that list what an output was made from. The C compiler never sees a .ph header, so capc adds those.
#pragma once

#include "driver/options.h"

const char *escape_for_make(struct arena *arena, const char *path);

// `target` is the output, unless the options name others.
const char *rule_targets(struct options *options, const char *target);
// The rule of a translation alone.
const char *translation_rule(struct options *options, const struct unit *unit, const char *target);
// The C compiler's rule, with the .pc file and its headers in place of the generated file.
const char *mend_rule(struct options *options, const struct unit *unit, const char *rule, const char *generated);
