// Fuzzes what the cluster decodes itself: a link's framing, control frames and the handshake.
// The input's first byte is the size of the reads in which the rest arrives.
#include "process/frame.h"
#include "transport/link.h"
#include "transport/tcp/handshake.h"

enum { LARGEST_BULK = 1 << 16 };

static struct {
    const char *bytes;
    size_t size, step;
} input;

static struct buffer delivered;
static int bulks_open;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static size_t take(void *into, size_t room)
{
    size_t size = MIN(MIN(room, input.step), input.size);
    memcpy(into, input.bytes, size);
    input.bytes += size, input.size -= size;
    return size;
}

void link_break(struct link *link, const char *cause)
{
    (void)cause;
    link->dropped = true;
}

static void on_bulk(struct bulk *bulk, bool whole)
{
    for (size_t i = 0; i < bulk->count; i++) {
        buffer_append(&delivered, bulk->pieces[i].data, whole ? bulk->pieces[i].size : 0);
        free(bulk->pieces[i].data);
    }
    free(bulk->pieces);
    free(bulk);
    bulks_open--;
}

static bool receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk)
{
    (void)from;
    require(head_size > 0 && bulks_open == 0);
    buffer_append(&delivered, head, head_size);
    if (bulk_size == 0 || bulk_size > LARGEST_BULK)
        return bulk_size == 0;
    size_t most = 1 + *(const unsigned char *)head + bulk_size / 300;
    *bulk = allocate_zeroed(1, sizeof **bulk);
    **bulk = (struct bulk){allocate_zeroed(bulk_size / most + 1, sizeof(struct piece)), 0, on_bulk};
    for (size_t size; bulk_size; bulk_size -= size) {
        size = MIN(most, bulk_size);
        (*bulk)->pieces[(*bulk)->count++] = (struct piece){reallocate(NULL, size, 1), size};
    }
    bulks_open++;
    return true;
}

struct transport_handlers transport_handlers = {.receive = receive};

static ssize_t read_input(struct link *link, const struct parts *parts)
{
    size_t size = MIN(MIN(parts->size, input.step), input.size);
    (void)link;
    scatter_parts(&(struct part_cursor){parts->part, 0}, input.bytes, size);
    input.bytes += size, input.size -= size;
    return (ssize_t)size;
}

static void decode_link(void)
{
    struct link link = {.transport = &(struct transport){.read = read_input}};
    while (input.size && !link.dropped) {
        size_t size = MIN(input.step, input.size);
        if (input.step % 2 && link_receive_in_place(&link, input.bytes, size))
            input.bytes += size, input.size -= size;
        else
            require(link_receive(&link));
    }
    link_abandon_inbox(&link);
    require(bulks_open == 0);
}

static void on_frame(const struct frame *frame)
{
    frame_encode(&delivered, frame);
    frame_read(frame, &(struct hello){0}, sizeof(struct hello));
    free(frame_text(frame, sizeof(int32_t)));
}

static void decode_frames(void)
{
    struct buffer pending = {0};
    for (char bytes[256]; input.size && frames_decode(&pending, bytes, take(bytes, sizeof bytes), on_frame);)
        continue;
    buffer_free(&pending);
}

static void shake_hands(struct handshake *handshake)
{
    while (input.size && handshake_room(handshake))
        handshake_advance(handshake, take(handshake->in + handshake->in_size, handshake_room(handshake)));
    require(handshake->stage != HANDSHAKE_DONE && handshake->stage != AWAITING_CONSENT);
}

static void decode_handshakes(void)
{
    struct handshake handshake;
    handshake_listen(&handshake, (struct identity){1, 0});
    shake_hands(&handshake);
    handshake_call(&handshake, (struct identity){0, 0}, (struct identity){1, 0});
    shake_hands(&handshake);
}

static struct buffer decode_in_steps(void (*decode)(void), const uint8_t *bytes, size_t size, size_t step)
{
    input.bytes = (const char *)bytes, input.size = size, input.step = step;
    delivered = (struct buffer){0};
    buffer_reserve(&delivered, 1);
    decode();
    return delivered;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const decoders[])(void) = {decode_link, decode_frames, decode_handshakes};
    for (size_t i = 0; size && i < sizeof decoders / sizeof *decoders; i++) {
        // How the bytes are cut must not change what they mean.
        struct buffer cut = decode_in_steps(decoders[i], bytes + 1, size - 1, 1 + (size_t)bytes[0]);
        struct buffer whole = decode_in_steps(decoders[i], bytes + 1, size - 1, 1 << 20);
        require(cut.size == whole.size && memcmp(cut.bytes, whole.bytes, cut.size) == 0);
        buffer_free(&cut);
        buffer_free(&whole);
    }
    return 0;
}
