// An envelope as bytes. Its continuation and the small parts of its token go in the message's head; the large parts
// are listed as pieces, to be sent from and received into their own storage. No pointer is among the bytes.
#pragma once

#include "codec.h"
#include "schedule/envelope.h"
#include "transport/transport.h"

struct piece_list {
    struct piece *pieces; // to be freed
    size_t count, capacity;
    uint64_t bytes;
};

void pack_envelope(struct writer *head, struct piece_list *bulk, struct envelope *envelope);

// Returns NULL if the bytes do not describe an envelope of this program with that much bulk. Otherwise the envelope is
// whole once the pieces in `bulk` are filled.
struct envelope *unpack_envelope(struct reader *head, struct piece_list *bulk, uint64_t bulk_size);

// Frees the envelope and returns it as another process would receive it.
struct envelope *pack_and_unpack(struct envelope *envelope);
