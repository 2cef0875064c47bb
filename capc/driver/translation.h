// Writes a .pc file's translation to a temporary folder, so that the C compiler takes it for the file itself.
#pragma once

#include "driver/options.h"

// Sets `input->translation`, and adds the flags that it needs to the command.
void write_translation(struct options *options, struct input *input, const char *scratch, struct strings *command);
