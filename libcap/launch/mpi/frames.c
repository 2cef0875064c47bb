// Frames between ranks, one to an MPI message. MPI cannot wake a sleeper, so a timer looks for them, the less often
// the longer none has come.
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "process/control.h"

#include <sched.h>

enum { LONGEST_PAUSE_MS = 20, PING_SPIN_MS = 25, FRAMES_PER_TURN = 64 };

struct parcel {
    struct transfer transfer;
    struct buffer bytes;
    struct parcel *next;
};

static struct {
    frame_handler *hear;
    struct parcel *leaving, arriving;
    uint64_t last_frame_ms, spin_until_ms;
    uv_timer_t timer;
} frames;

static uint64_t now_ms(void)
{
    return clock_ns() / 1000000;
}

static void note_activity(enum frame_type type)
{
    // The clocks are compared by these, and a timer's delay would be the error.
    if (type == FRAME_PING)
        frames.spin_until_ms = now_ms() + PING_SPIN_MS;
    if (type != FRAME_HEARTBEAT && type != FRAME_PONG && type != FRAME_ALIVE)
        frames.last_frame_ms = now_ms();
}

static void release_sent(void)
{
    for (struct parcel **place = &frames.leaving, *parcel; (parcel = *place);) {
        if (transfer_is_over(&parcel->transfer)) {
            *place = parcel->next;
            buffer_free(&parcel->bytes);
            free(parcel);
        } else {
            place = &parcel->next;
        }
    }
}

static bool receive_one(frame_handler *hear)
{
    struct parcel *parcel = &frames.arriving;
    if (parcel->bytes.size == 0) {
        int rank = -1;
        size_t size;
        if (!transfer_probe(TAG_FRAME, &rank, &size))
            return false;
        buffer_reserve(&parcel->bytes, size);
        parcel->bytes.size = size;
        transfer_receive(&parcel->transfer, rank, TAG_FRAME, parcel->bytes.bytes, size);
    }
    if (!transfer_is_over(&parcel->transfer))
        return false;
    frames_decode(&parcel->bytes, NULL, 0, hear);
    parcel->bytes.size = 0;
    return true;
}

bool rank_frames_pump(frame_handler *hear)
{
    for (int i = 0; i < FRAMES_PER_TURN && receive_one(hear); i++)
        continue;
    release_sent();
    return frames.leaving != NULL;
}

static void hear_and_note(const struct frame *frame)
{
    note_activity(frame->type);
    frames.hear(frame);
}

static void look(uv_timer_t *timer)
{
    bool is_sending = rank_frames_pump(hear_and_note);
    // The timer cannot do this: libuv runs one that is due at once again before it looks at anything else.
    while (now_ms() < frames.spin_until_ms) {
        sched_yield();
        is_sending = rank_frames_pump(hear_and_note);
    }
    uint64_t pause = is_sending || frames.arriving.bytes.size ? 0 : (now_ms() - frames.last_frame_ms) / 8;
    control_after(timer, 1 + MIN(pause, LONGEST_PAUSE_MS), look);
}

void rank_frames_start(frame_handler *hear)
{
    frames.hear = hear;
    frames.last_frame_ms = now_ms();
    control_after(&frames.timer, 0, look);
}

void rank_frames_send(int rank, const struct frame *frame)
{
    struct parcel *parcel = allocate_zeroed(1, sizeof *parcel);
    frame_encode(&parcel->bytes, frame);
    transfer_send(&parcel->transfer, rank, TAG_FRAME, parcel->bytes.bytes, parcel->bytes.size);
    parcel->next = frames.leaving;
    frames.leaving = parcel;
    note_activity(frame->type);
    if (frames.hear && frame->type == FRAME_PING)
        control_after(&frames.timer, 0, look);
}
