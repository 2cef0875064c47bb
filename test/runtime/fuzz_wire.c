// Feeds the envelope decoder any bytes. What it accepts must pack and unpack again to the same bytes.
// The tests run it on seeded inputs (wire.c), and under libFuzzer.

#include "fuzz_wire.h"

#include "shipping/pack.h"

unsigned long envelopes_accepted;

static size_t pack_alone(struct writer *head, struct envelope *envelope)
{
    struct piece_list bulk = {0};
    writer_open(head);
    pack_envelope(&(struct packing){.out = head, .bulk = &bulk}, envelope);
    free(bulk.pieces);
    return bulk.bytes;
}

// The first two bytes give the size of the bulk.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!layout.nodes) {
        program_link();
        layout_prepare(0, 2);
        layout_freeze();
    }
    if (size < 2)
        return 0;
    struct piece_list bulk = {0};
    struct reader head = {data + 2, data + size, false};
    struct envelope *envelope =
        unpack_envelope(&(struct packing){.in = &head, .bulk = &bulk, .bulk_size = data[0] * 256U + data[1]});
    for (size_t i = 0; envelope && i < bulk.count; i++)
        memset(bulk.pieces[i].data, 1, bulk.pieces[i].size);
    free(bulk.pieces);
    if (!envelope)
        return 0;

    envelopes_accepted++;
    struct writer before, after;
    size_t bulk_before = pack_alone(&before, envelope);
    envelope = pack_and_unpack(envelope);
    if (bulk_before != bulk.bytes || pack_alone(&after, envelope) != bulk.bytes ||
        written(&before) != written(&after) || memcmp(before.start, after.start, written(&before)) != 0)
        abort();
    writer_close(&before);
    writer_close(&after);
    envelope_free(envelope);
    return 0;
}
