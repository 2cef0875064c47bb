#include "array_cache.h"

#include "base/sync.h"
#include "map/layout.h"
#include "messages.h"
#include "tokens/array.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SLOTS = 32,     // for each link: more than the large arrays of the tokens of a few constructs
    SIGHTINGS = 64, // views that were sent lately
};

// What precedes the elements: one of these, or 2 * slot more.
enum { NOT_KEPT, KEEP, KEPT };

struct view {
    const struct cap_rt_storage *storage;
    const void *data;
    size_t bytes;
};

struct sighting {
    struct view view;
    uint64_t last_use;
    uint64_t spell; // during which the hash was taken, or 0
    XXH128_hash_t hash;
};

struct link_cache {
    struct sent_array {
        struct view view;
        XXH128_hash_t hash;
        uint64_t last_use; // 0 if the slot is empty
    } sent[SLOTS];
    cap_rt_array received[SLOTS];
};

// A sender holds the lock from its first decision until its message is queued, which keeps the two in one order.
// Queueing may free other messages' arrays, so it is recursive.
static struct {
    pthread_mutex_t lock;
    struct link_cache **links;
    struct sighting sightings[SIGHTINGS];
    uint64_t clock;
} cache = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static struct link_cache *cache_of(int process)
{
    if (!cache.links[process])
        cache.links[process] = memset(allocate_aligned(CACHE_LINE, sizeof **cache.links), 0, sizeof **cache.links);
    return cache.links[process];
}

static bool same_view(struct view a, struct view b)
{
    return a.storage == b.storage && a.data == b.data && a.bytes == b.bytes;
}

static void forget_storage(struct cap_rt_storage *storage)
{
    pthread_mutex_lock(&cache.lock);
    for (int i = 0; i < SIGHTINGS; i++)
        if (cache.sightings[i].view.storage == storage)
            cache.sightings[i] = (struct sighting){0};
    for (int process = 0; process < layout.process_count; process++) {
        for (int slot = 0; cache.links[process] && slot < SLOTS; slot++) {
            if (cache.links[process]->sent[slot].view.storage != storage)
                continue;
            cache.links[process]->sent[slot] = (struct sent_array){0};
            unsigned char head[] = {MESSAGE_FORGET_ARRAY, (unsigned char)slot};
            transport_send(process, head, sizeof head, NULL);
        }
    }
    pthread_mutex_unlock(&cache.lock);
}

// Returns NULL the first time that it sees a part of an array, since most such views are sent once.
static struct sighting *sight(struct view view, bool is_whole)
{
    struct sighting *oldest = cache.sightings;
    for (struct sighting *sighting = cache.sightings; sighting < cache.sightings + SIGHTINGS; sighting++) {
        if (same_view(sighting->view, view)) {
            sighting->last_use = ++cache.clock;
            return sighting;
        }
        oldest = sighting->last_use < oldest->last_use ? sighting : oldest;
    }
    *oldest = (struct sighting){.view = view, .last_use = ++cache.clock};
    return is_whole ? oldest : NULL;
}

// Storage is not written while it has several holders, so a hash lasts for such a spell. Tokens in an array own more
// than their bytes, so theirs is of the spell itself.
static XXH128_hash_t hash_of(struct sighting *sighting, struct cap_rt_storage *storage)
{
    if (!PEEK(storage->spell))
        POKE(storage->spell, ++cache.clock);
    if (sighting->spell != PEEK(storage->spell)) {
        sighting->spell = PEEK(storage->spell);
        sighting->hash = storage->type ? XXH3_128bits_withSeed(&sighting->view, sizeof sighting->view, sighting->spell)
                                       : XXH3_128bits(sighting->view.data, sighting->view.bytes);
    }
    return sighting->hash;
}

// The slot with those contents, or else with older contents of that view, or else the one unused for longest.
static struct sent_array *choose_slot(struct link_cache *link, struct view view, XXH128_hash_t hash)
{
    struct sent_array *best = link->sent;
    for (struct sent_array *slot = link->sent; slot < link->sent + SLOTS; slot++) {
        if (slot->last_use && XXH128_isEqual(slot->hash, hash))
            return slot;
        if (!same_view(best->view, view) && (same_view(slot->view, view) || slot->last_use < best->last_use))
            best = slot;
    }
    return best;
}

bool array_cache_send(struct packing *packing, cap_rt_array *array, const cap_rt_element *element, size_t length)
{
    struct cap_rt_storage *storage = array->cap_storage_;
    struct view view = {storage, array->cap_data_, length * element->cap_size_};
    if (!array_is_shared(array) || element->cap_alignment_ > CACHE_LINE) {
        put_number(packing->out, NOT_KEPT);
        return true;
    }
    if (!packing->has_offered)
        pthread_mutex_lock(&cache.lock);
    packing->has_offered = true;
    POKE(storage->on_free, forget_storage);
    // An array that has grown by appending has up to half as much room again.
    struct sighting *sighting = sight(view, view.data == storage->data && view.bytes > storage->bytes / 8 * 5);
    if (!sighting) {
        put_number(packing->out, NOT_KEPT);
        return true;
    }
    XXH128_hash_t hash = hash_of(sighting, storage);
    struct link_cache *link = cache_of(packing->peer);
    struct sent_array *slot = choose_slot(link, view, hash);
    bool is_there = slot->last_use && XXH128_isEqual(slot->hash, hash);
    *slot = (struct sent_array){view, hash, ++cache.clock};
    put_number(packing->out, (is_there ? KEPT : KEEP) + 2 * (uint64_t)(slot - link->sent));
    return !is_there;
}

void array_cache_sent(void)
{
    pthread_mutex_unlock(&cache.lock);
}

// Takes the new view over.
static void replace(int process, uint32_t slot, cap_rt_array view)
{
    pthread_mutex_lock(&cache.lock);
    cap_rt_array old = cache_of(process)->received[slot];
    cache_of(process)->received[slot] = view;
    pthread_mutex_unlock(&cache.lock);
    array_release(&old);
}

bool array_cache_receive(struct packing *packing, cap_rt_array *array, const cap_rt_element *element, size_t length)
{
    uint32_t code = get_below(packing->in, KEEP + 2 * SLOTS), slot = (code - KEEP) / 2;
    if (code == NOT_KEPT || code % 2 == KEEP) {
        array_create(array, element, can_follow(packing, element, length) ? length : reject(packing->in));
        if (code != NOT_KEPT) {
            cap_rt_array view;
            array_view(&view, array);
            view.cap_count_ *= element->cap_size_;
            replace(packing->peer, slot, view);
        }
        return true;
    }
    // Equal bytes may be arrays of different types, so a slot counts bytes.
    pthread_mutex_lock(&cache.lock);
    cap_rt_array kept = cache_of(packing->peer)->received[slot];
    kept.cap_count_ = kept.cap_count_ / element->cap_size_ == length ? length : reject(packing->in);
    array_view(array, &kept);
    pthread_mutex_unlock(&cache.lock);
    return false;
}

static bool receive_forget(struct message *message)
{
    replace(message->from, get_below(&message->head, SLOTS), (cap_rt_array){0});
    return true;
}

void array_caches_forget(int process, bool is_lost)
{
    pthread_mutex_lock(&cache.lock);
    struct link_cache *link = process < layout.process_count ? cache.links[process] : NULL;
    if (link)
        memset(link->sent, 0, sizeof link->sent);
    pthread_mutex_unlock(&cache.lock);
    for (uint32_t slot = 0; link && is_lost && slot < SLOTS; slot++)
        replace(process, slot, (cap_rt_array){0});
}

void array_caches_start(void)
{
    cache.links = allocate_zeroed((size_t)layout.process_count, sizeof *cache.links);
    message_register(MESSAGE_FORGET_ARRAY, receive_forget);
}
