// Fuzzes the parsers of maps and of lists of hosts.
#include "sample.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    bool accepted;
    use_sample_program();
    if (!parses_soundly(bytes, size, &accepted))
        abort();
    return 0;
}
