#include "process/frame.h"

void frame_encode(struct buffer *into, const struct frame *frame)
{
    struct frame_header header = {(uint32_t)frame->size, (uint16_t)frame->type, (uint16_t)frame->process};
    buffer_append(into, &header, sizeof header);
    buffer_append(into, frame->payload, frame->size);
}

bool frames_decode(struct buffer *pending, const void *bytes, size_t size, frame_handler *handle)
{
    struct frame_header header;
    size_t position = 0;
    buffer_append(pending, bytes, size);
    while (pending->size - position >= sizeof header) {
        memcpy(&header, pending->bytes + position, sizeof header);
        if (header.size > MAX_FRAME_SIZE || header.type > FRAME_KILL) {
            buffer_free(pending);
            return false;
        }
        if (pending->size - position - sizeof header < header.size)
            break;
        handle(&(struct frame){header.type, header.process, pending->bytes + position + sizeof header, header.size});
        position += sizeof header + header.size;
    }
    buffer_remove_front(pending, position);
    return true;
}

bool frame_read(const struct frame *frame, void *value, size_t size)
{
    if (frame->size < size)
        return false;
    memcpy(value, frame->payload, size);
    return true;
}

char *frame_text(const struct frame *frame, size_t start)
{
    if (frame->size <= start)
        return format_text("%s", "");
    return format_text("%.*s", (int)(frame->size - start), (const char *)frame->payload + start);
}

void frame_hand_text(frame_handler *handle, enum frame_type type, int process, char *text)
{
    handle(&(struct frame){type, process, text, strlen(text)});
    free(text);
}
