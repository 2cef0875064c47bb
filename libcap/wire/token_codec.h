// A token as bytes. Its small parts go in a message's head; the large ones are listed as pieces, to be sent from and
// received into their own storage. No pointer is among the bytes.
#pragma once

#include "codec.h"
#include "piece.h"

#include <cap/abi.h>

enum { LARGEST_IN_HEAD = 4096 }; // Copying this much costs less than a piece of its own.

struct piece_list {
    struct piece *pieces; // to be freed
    size_t count, capacity;
    uint64_t bytes;
};

// One walk over a token serves both directions, so the two cannot disagree on what goes where.
struct packing {
    struct writer *out; // one of these two
    struct reader *in;
    struct piece_list *bulk; // NULL puts everything in the head
    uint64_t bulk_size;      // when reading

    // Offered each array of more than LARGEST_IN_HEAD bytes, whose length is known. Returns whether its elements are
    // still to be carried. When reading, it makes the array.
    bool (*offer)(struct packing *packing, cap_rt_array *array, const cap_rt_element *element, size_t length);
    int peer; // these two are for `offer`
    bool has_offered;

    size_t in_head;
    char *plain; // the next bytes of the token itself
};

void pack_token(struct packing *packing, const cap_rt_type *type, const void *token);

// The token is whole once the pieces are filled. If the reader has turned bad, it can only be deleted.
void *unpack_token(struct packing *packing, const cap_rt_type *type);

// When reading: whether the rest of the message has room for that many elements.
bool can_follow(const struct packing *packing, const cap_rt_element *element, uint64_t length);

// These two keep all of a token, or NULL, in the head.
void put_token(struct writer *out, const void *token);
void *get_token(struct reader *in, const cap_rt_type *type);

// The runtime's own token, for what has no type of the program's.
typedef struct {
    cap_rt_array bytes, more;
} bytes_token;

extern const cap_rt_type bytes_type;
extern const cap_rt_element byte_element;

// Closes the writer.
bytes_token *bytes_written(struct writer *out);

static inline struct reader read_bytes(const bytes_token *token)
{
    const unsigned char *first = token->bytes.cap_data_;
    return (struct reader){first, first ? first + token->bytes.cap_count_ : NULL, false};
}
