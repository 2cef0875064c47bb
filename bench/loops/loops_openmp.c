// Each schedule is written out, since `schedule(runtime)` would cost the static one its inlined loop.
#include "loops.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#define LOOPS(name, ...)                                                      \
    static uint64_t sum_##name(uint64_t count, uint64_t n)                    \
    {                                                                         \
        uint64_t *words = make_words(n), sum = 0;                             \
        for (uint64_t round = 0; round < count; round++) {                    \
            PRAGMA(omp parallel for schedule(__VA_ARGS__) reduction(+ : sum)) \
            for (uint64_t i = 0; i < n; i++)                                  \
                sum += words[i];                                              \
        }                                                                     \
        free(words);                                                          \
        return sum;                                                           \
    }                                                                         \
    static uint64_t growing_##name(uint64_t count, uint64_t n)                \
    {                                                                         \
        uint64_t sum = 0;                                                     \
        for (uint64_t round = 0; round < count; round++) {                    \
            PRAGMA(omp parallel for schedule(__VA_ARGS__) reduction(+ : sum)) \
            for (uint64_t i = 0; i < n; i++)                                  \
                sum += work(i, i);                                            \
        }                                                                     \
        return sum;                                                           \
    }

LOOPS(static, static)
LOOPS(cyclic, static, 1)
LOOPS(dynamic, dynamic, 16)
LOOPS(guided, guided)

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"sum-static", sum_static},           {"sum-guided", sum_guided},         {"sum-cyclic", sum_cyclic},
        {"sum-dynamic", sum_dynamic},         {"growing-static", growing_static}, {"growing-cyclic", growing_cyclic},
        {"growing-dynamic", growing_dynamic}, {"growing-guided", growing_guided}, {0}};
    return run_mode(argc, argv, modes, 1);
}
