// The C compiler removes an older output when a build fails. capc holds each one open meanwhile, and puts it back.
#pragma once

#include "driver/options.h"

struct old_output;

struct old_output *hold_old_outputs(struct options *options);
void restore_old_outputs(const struct old_output *outputs);
