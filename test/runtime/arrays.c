// Open arrays against a model of plain ones, under random calls; and blocks that one thread makes and another frees.

#include "check.h"
#include "tokens/token.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 4, LONGEST = 40000, BLOCKS = 3000 };

typedef struct {
    union {
        _Alignas(16) short *values;
        cap_rt_array cap_values;
    };
} ListT;

typedef struct {
    _Alignas(4096) char page[10];
    ListT lists[ARRAYS];
} ShelfT;

static const cap_rt_type cap_type_ListT = {"ListT",
                                           sizeof(ListT),
                                           _Alignof(ListT),
                                           0,
                                           1,
                                           (const cap_rt_field[]){{0, 0, {sizeof(short), _Alignof(short), NULL}, NULL}},
                                           NULL};
static const cap_rt_type cap_type_ShelfT = {
    "ShelfT",
    sizeof(ShelfT),
    _Alignof(ShelfT),
    0,
    1,
    (const cap_rt_field[]){{offsetof(ShelfT, lists), ARRAYS, {sizeof(ListT), _Alignof(ListT), &cap_type_ListT}, NULL}},
    NULL};

static struct model {
    short values[2 * LONGEST];
    size_t length;
} models[ARRAYS];

static void model_put(struct model *to, size_t at, const struct model *from, size_t first, size_t length)
{
    memmove(to->values + at, from->values + first, length * sizeof(short));
    to->length = at + length;
}

static void change_at_random(ShelfT *shelf, uint64_t *seed)
{
    size_t t = next_random(seed) % ARRAYS, f = next_random(seed) % ARRAYS;
    ListT *to = &shelf->lists[t], *from = &shelf->lists[f];
    struct model *model = &models[t], *source = &models[f];
    size_t first = next_random(seed) % (source->length + 1), length = next_random(seed) % (source->length - first + 1);
    const short *elements = length ? from->values + first : NULL;

    switch (model->length > LONGEST / 2 ? 0 : next_random(seed) % 7) {
    case 0:
        length = next_random(seed) % (next_random(seed) % 8 ? 40 : LONGEST);
        cap_resize(to->values, length);
        while (model->length < length)
            model->values[model->length++] = 0;
        model->length = length;
        break;
    case 1:
        cap_append(to->values, length ? from->values[first] : 7);
        model->values[model->length] = length ? source->values[first] : 7;
        model->length++;
        break;
    case 2:
        cap_extend(to->values, elements, length);
        model_put(model, model->length, source, first, length);
        break;
    case 3:
        cap_assign(to->values, elements, length);
        model_put(model, 0, source, first, length);
        CHECK((uintptr_t)to->values % 64 == 0);
        break;
    case 4:
        cap_share(to->values, from->values, first, length);
        model_put(model, 0, source, first, length);
        CHECK(to->values == elements);
        break;
    case 5:
        cap_move(to->values, from->values);
        model_put(model, 0, source, 0, source->length);
        source->length = t == f ? source->length : 0;
        break;
    default:
        cap_unshare(to->values);
        for (size_t i = 0; i < model->length; i++)
            to->values[i] = model->values[i] = (short)(first + i);
    }
}

static bool matches_models(const ShelfT *shelf)
{
    bool matches = (uintptr_t)shelf % 4096 == 0;
    for (int i = 0; i < ARRAYS; i++) {
        size_t length = models[i].length;
        matches = matches && cap_length(shelf->lists[i].values) == length &&
                  (!length || memcmp(shelf->lists[i].values, models[i].values, length * sizeof(short)) == 0);
    }
    return matches;
}

static void arrays_behave_like_plain_ones(void)
{
    uint64_t seed = 1;
    ShelfT *shelf = cap_new(ShelfT);
    for (int round = 0; round < 20000 && CHECK(matches_models(shelf)); round++) {
        change_at_random(shelf, &seed);
        if (round % 50 == 0) {
            ShelfT *copy = round % 100 ? cap_copy(shelf) : token_share(shelf);
            cap_delete(shelf);
            shelf = copy;
        }
    }
    cap_delete(shelf);
}

static void appending_seldom_moves_the_array(void)
{
    ListT *list = cap_new(ListT);
    int moves = 0;
    for (int i = 0; i < 100000; i++) {
        const short *before = list->values;
        cap_append(list->values, (short)i);
        moves += list->values != before;
    }
    CHECK(moves < 40);
    cap_delete(list);
}

static unsigned char *blocks[BLOCKS];

static size_t size_of_block(size_t i)
{
    return i % 500 ? 1 + i * 37 % 1100 : 70000;
}

static void *replace_blocks(void *unused)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        CHECK(!blocks[i] || (blocks[i][0] == (unsigned char)i && blocks[i][size_of_block(i) - 1] == (unsigned char)i));
        if (blocks[i])
            block_free(blocks[i], size_of_block(i));
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = block_allocate_zeroed(size_of_block(i));
        CHECK((uintptr_t)blocks[i] % CACHE_LINE == 0 && !blocks[i][0] && !blocks[i][size_of_block(i) - 1]);
        memset(blocks[i], (int)i, size_of_block(i));
    }
    return unused;
}

static void blocks_pass_between_threads_that_end(void)
{
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, replace_blocks, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

int main(void)
{
    RUN(arrays_behave_like_plain_ones);
    RUN(appending_seldom_moves_the_array);
    RUN(blocks_pass_between_threads_that_end);
    return checks_done();
}
