// The tokens and functions that random_schedules.py builds its schedules from.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

token AT { unsigned value; unsigned echoes[]; int index; };
token BT { int index; char ballast[5000]; unsigned value; };

process WorkerT {
variables:
    int sink;
on_restart: {}
operations:
    Pass (unsigned salt, long poison) in AT *in out AT *out;
    Renew (unsigned salt, long poison) in AT *in out AT *out;
    Later (unsigned salt, long poison) in AT *in out AT *out;
    Nap (unsigned salt, long poison) in BT *in out BT *out;
    ToB (unsigned salt, long poison) in AT *in out BT *out;
    ToA (unsigned salt, long poison) in BT *in out AT *out;
    DropA (unsigned salt, long poison) in AT *in out void *out;
    DropB (unsigned salt, long poison) in BT *in out void *out;
    MakeA (unsigned salt, long poison) in void *in out AT *out;
    MakeB (unsigned salt, long poison) in void *in out BT *out;
    Idle (unsigned salt, long poison) in void *in out void *out;
};

static unsigned scramble(unsigned value, unsigned salt)
{
    value = value * 2654435761u + salt * 40503u + 1;
    return value ^ value >> 15;
}

// With LOSS_ODDS=N, one function in N kills its process, unless that is the user's.
static void perhaps_die(void)
{
    const char *odds = getenv("LOSS_ODDS");
    unsigned dice;
    if (odds && strcmp(cap_process_name(), "A") != 0 && getrandom(&dice, sizeof dice, 0) > 0 && dice % atoi(odds) == 0)
        kill(getpid(), SIGKILL);
}

static double patience(void)
{
    static unsigned calls;
    return 1e-5 * (1 << calls++ % 9);
}

static unsigned apply(unsigned value, unsigned salt, long poison)
{
    perhaps_die();
    unsigned outcome = scramble(value, salt);
    if (outcome == poison)
        cap_fail("poisoned by %ld", poison);
    return outcome;
}

// The array is sometimes empty, sometimes small and sometimes large enough to travel by itself.
static AT *new_AT(unsigned value)
{
    AT *token = cap_new(AT, .value = value);
    cap_resize(token->echoes, (unsigned[]){0, 1, 10, 1500}[value % 4]);
    for (size_t i = 0; i < cap_length(token->echoes); i += 9)
        token->echoes[i] = (unsigned)i;
    return token;
}

static unsigned value_of_AT(const AT *token)
{
    for (size_t i = 0; i < cap_length(token->echoes); i += 9)
        if (token->echoes[i] != i)
            abort();
    return token->value;
}

static BT *new_BT(unsigned value) { return cap_new(BT, .value = value); }
static unsigned value_of_BT(const BT *token) { return token->value; }
static unsigned value_of_void(const void *none) { return none != NULL; }

static void show(AT *result)
{
    if (result)
        printf("%u\n", value_of_AT(result));
    cap_delete(result);
}

leaf operation WorkerT::Pass (unsigned salt, long poison) in AT *in out AT *out
{
    out = in;
    out->value = apply(value_of_AT(in), salt, poison);
}
leaf operation WorkerT::Renew (unsigned salt, long poison) in AT *in out AT *out
{
    out = new_AT(apply(value_of_AT(in), salt, poison));
}
leaf operation WorkerT::Later (unsigned salt, long poison) in AT *in out AT *out
{
    out = new_AT(apply(value_of_AT(in), salt, poison));
    if (!self->sink)
        self->sink = open("/dev/null", O_WRONLY);
    cap_async_write(self->sink, in, sizeof *in, 0);
}
leaf operation WorkerT::Nap (unsigned salt, long poison) in BT *in out BT *out
{
    out = in;
    out->value = apply(value_of_BT(in), salt, poison);
    if (out->value % 64 == 0)
        usleep(300);
}
leaf operation WorkerT::ToB (unsigned salt, long poison) in AT *in out BT *out
{
    out = new_BT(apply(value_of_AT(in), salt, poison));
}
leaf operation WorkerT::ToA (unsigned salt, long poison) in BT *in out AT *out
{
    out = new_AT(apply(value_of_BT(in), salt, poison));
}
leaf operation WorkerT::DropA (unsigned salt, long poison) in AT *in out void *out
{
    apply(value_of_AT(in), salt, poison);
}
leaf operation WorkerT::DropB (unsigned salt, long poison) in BT *in out void *out
{
    apply(value_of_BT(in), salt, poison);
}
leaf operation WorkerT::MakeA (unsigned salt, long poison) in void *in out AT *out
{
    out = new_AT(apply(value_of_void(in), salt, poison));
}
leaf operation WorkerT::MakeB (unsigned salt, long poison) in void *in out BT *out
{
    out = new_BT(apply(value_of_void(in), salt, poison));
}
leaf operation WorkerT::Idle (unsigned salt, long poison) in void *in out void *out
{
    apply(value_of_void(in), salt, poison);
}

static void fold(unsigned *total, unsigned value, int is_ordered)
{
    if (total)
        *total = is_ordered ? scramble(*total, value) : *total + value;
}

// Composes two affine maps of 16 bits, which is associative and not commutative.
static unsigned compose(unsigned left, unsigned right)
{
    unsigned factor = right >> 16 | 1;
    return (left >> 16 | 1) * factor << 16 | (((left & 0xffff) * factor + right) & 0xffff);
}

void sum_AT(AT *into, const AT *part) { into->value += value_of_AT(part); }
void sum_BT(BT *into, const BT *part) { into->value += part->value; }
void compose_AT(AT *into, const AT *part) { into->value = compose(into->value, value_of_AT(part)); }
void compose_BT(BT *into, const BT *part) { into->value = compose(into->value, part->value); }

// For the collectives of a team.
void offer(const AT *source, AT **part, unsigned salt, long poison)
{
    unsigned outcome = apply(value_of_AT(source), salt, poison);
    if (outcome % 7)
        *part = new_AT(outcome);
}
void absorb(AT *mine, const AT *part, unsigned salt, long poison)
{
    mine->value = apply(mine->value, value_of_AT(part) + salt, poison);
}
