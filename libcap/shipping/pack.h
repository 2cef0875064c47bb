// An envelope as bytes: its continuation as small numbers, then its token.
#pragma once

#include "schedule/envelope.h"
#include "wire/token_codec.h"

void pack_envelope(struct packing *packing, struct envelope *envelope);

// Returns NULL if the bytes do not begin with an envelope of this program. Otherwise it is whole once the packing's
// pieces are filled.
struct envelope *unpack_envelope(struct packing *packing);

// Frees the envelope and returns it as another process would receive it.
struct envelope *pack_and_unpack(struct envelope *envelope);
