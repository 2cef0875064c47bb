// Serves any run of bytes from a source that can only make whole blocks.
#include "volume_internal.h"

#include <stdlib.h>
#include <string.h>

static bool hold(struct block_source *blocks, int64_t index, struct problem *problem)
{
    if (blocks->held == index)
        return true;
    if (!blocks->bytes && !(blocks->bytes = malloc(blocks->block_bytes)))
        return problem_set(problem, "out of memory for %zu bytes of voxels", blocks->block_bytes);
    blocks->held = blocks->load(blocks, index, problem) ? index : -1;
    return blocks->held == index;
}

static bool read_blocks(struct source *source, int64_t offset, size_t count, void *bytes, struct problem *problem)
{
    struct block_source *blocks = (struct block_source *)source;
    int64_t index = offset / (int64_t)blocks->block_bytes;
    size_t skipped = offset % blocks->block_bytes;
    for (size_t done = 0; done < count; index++, skipped = 0) {
        if (!hold(blocks, index, problem))
            return false;
        size_t piece = MIN(blocks->block_bytes - skipped, count - done);
        memcpy((char *)bytes + done, blocks->bytes + skipped, piece);
        done += piece;
    }
    return true;
}

static void close_blocks(struct source *source)
{
    struct block_source *blocks = (struct block_source *)source;
    if (blocks->release)
        blocks->release(blocks);
    free(blocks->bytes);
    free(blocks);
}

void *block_source_new(struct volume *volume, size_t size, struct problem *problem)
{
    struct block_source *blocks = calloc(1, size);
    if (!blocks) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    blocks->source = (struct source){read_blocks, close_blocks, .sequential = true};
    blocks->held = -1;
    volume->source = &blocks->source;
    return blocks;
}

void *memory_source_new(struct volume *volume, struct problem *problem)
{
    int64_t bytes = volume_voxel_count(&volume->info) * (int64_t)stored_voxel_bytes(volume);
    if (bytes > 4 * MOST_BLOCK_BYTES) {
        problem_set(problem, "a volume in this form is read whole, and may hold at most 4 GiB");
        return NULL;
    }
    struct block_source *blocks = block_source_new(volume, sizeof *blocks, problem);
    if (!blocks)
        return NULL;
    blocks->block_bytes = bytes;
    blocks->held = 0;
    if (!(blocks->bytes = malloc(bytes)))
        problem_set(problem, "out of memory for %zu bytes of voxels", blocks->block_bytes);
    return blocks->bytes;
}
