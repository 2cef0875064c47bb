// A call's checkpoint is named by a hash of all that the call was given, which is how a later run finds it.
#pragma once

#include "schedule/envelope.h"

struct call_identity;

// These take what makes one call the same as another. That always includes the shared settings and tokens,
// and the ordinary globals that calls read.
struct call_identity *identity_begin(const struct operation *operation);
void identity_add_bytes(struct call_identity *identity, const void *bytes, size_t size);
void identity_add_objects(struct call_identity *identity, const void *objects, size_t count, cap_rt_element element,
                          cap_rt_clearer *clear_padding); // this and the next leave out padding
void identity_add_token(struct call_identity *identity, const void *token);

// Why no call can be told from another now, as a text to free, or NULL.
char *identity_problem(void);

// Frees the identity. Returns a name to free, and the count to raise if the call succeeds.
char *identity_end(struct call_identity *identity, _Atomic uint32_t **successes);
