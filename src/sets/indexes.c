#include "sets/indexes.h"

#include "base/number.h"

enum { LOW_BITS = 16, SPAN = 1 << LOW_BITS, WIDTH_BITS = 5, MOST_LISTED = SPAN / 16 };

/* The members of one width whose values differ only in their low bits. */
typedef struct {
    uint64_t key; /* the high bits, then the width */
    uint32_t count;
    uint16_t *lows;   /* sorted; or */
    uint64_t *bitmap; /* once that is smaller */
} chunk;

struct tn_chunks {
    GHashTable *by_key;
    GPtrArray *all;
    chunk *recent[4]; /* some of those, by their high bits */
};

static uint64_t key_of(tn_index index)
{
    return index.value >> LOW_BITS << WIDTH_BITS | (uint64_t)index.width;
}

static void chunk_free(void *data)
{
    g_free(((chunk *)data)->lows);
    g_free(((chunk *)data)->bitmap);
    g_free(data);
}

static uint32_t place_of(const chunk *in, uint32_t low)
{
    uint32_t place = 0;
    for (uint32_t high = in->count; place < high;) {
        uint32_t middle = (place + high) / 2;
        if (in->lows[middle] < low)
            place = middle + 1;
        else
            high = middle;
    }
    return place;
}

static bool set_bit(uint64_t *bitmap, uint32_t low)
{
    uint64_t before = bitmap[low / 64];
    bitmap[low / 64] |= UINT64_C(1) << low % 64;
    return bitmap[low / 64] != before;
}

static bool chunk_add(chunk *to, uint32_t low)
{
    if (!to->bitmap && to->count == MOST_LISTED) {
        to->bitmap = g_new0(uint64_t, SPAN / 64);
        for (uint32_t i = 0; i < to->count; i++)
            set_bit(to->bitmap, to->lows[i]);
        g_clear_pointer(&to->lows, g_free);
    }
    if (to->bitmap)
        return set_bit(to->bitmap, low);
    uint32_t place = place_of(to, low);
    if (place < to->count && to->lows[place] == low)
        return false;
    if (to->count % 16 == 0)
        to->lows = g_renew(uint16_t, to->lows, to->count + 16);
    memmove(to->lows + place + 1, to->lows + place, (to->count++ - place) * sizeof *to->lows);
    to->lows[place] = (uint16_t)low;
    return true;
}

static bool chunks_add(struct tn_chunks *chunks, tn_index index)
{
    uint64_t key = key_of(index);
    chunk **recent = &chunks->recent[(index.value >> LOW_BITS) % G_N_ELEMENTS(chunks->recent)];
    chunk *found =
        *recent && (*recent)->key == key ? *recent : g_hash_table_lookup(chunks->by_key, &key);
    if (!found) {
        found = g_new0(chunk, 1);
        found->key = key;
        g_hash_table_add(chunks->by_key, found);
        g_ptr_array_add(chunks->all, found);
    }
    *recent = found;
    return chunk_add(found, index.value % SPAN);
}

bool tn_indexes_add(tn_indexes *set, tn_index index)
{
    if (!set->count) {
        *set = (tn_indexes){.count = 1, .only = index};
        return true;
    }
    if (!set->chunks) {
        set->chunks = g_new0(struct tn_chunks, 1);
        set->chunks->by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
        set->chunks->all = g_ptr_array_new_with_free_func(chunk_free);
        chunks_add(set->chunks, set->only);
    }
    bool is_new = chunks_add(set->chunks, index);
    set->count += is_new;
    return is_new;
}

static int compare_chunks(const void *a, const void *b)
{
    return tn_order((*(chunk *const *)a)->key, (*(chunk *const *)b)->key);
}

void tn_indexes_sort(tn_indexes *set)
{
    if (set->chunks)
        g_ptr_array_sort(set->chunks->all, compare_chunks);
}

/* The least low from `low` on that is `wanted` in the chunk or not; SPAN if there is none. */
static uint32_t chunk_next(const chunk *in, uint32_t low, bool wanted)
{
    if (!in->bitmap) {
        uint32_t place = place_of(in, low);
        if (wanted)
            return place < in->count ? in->lows[place] : SPAN;
        for (; place < in->count && in->lows[place] == low; place++)
            low++;
        return low;
    }
    for (; low < SPAN; low += 64 - low % 64) {
        uint64_t bits = (wanted ? in->bitmap[low / 64] : ~in->bitmap[low / 64]) >> low % 64;
        if (bits)
            return low + (uint32_t)__builtin_ctzll(bits);
    }
    return SPAN;
}

/* The first chunk whose values are not all below `value`. */
static guint first_chunk(const GPtrArray *all, uint64_t value)
{
    uint64_t key = key_of((tn_index){value, 0});
    guint low = 0;
    for (guint high = all->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (((const chunk *)all->pdata[middle])->key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tn_index start_of(const chunk *of)
{
    return (tn_index){of->key >> WIDTH_BITS << LOW_BITS, (int)(of->key % (1 << WIDTH_BITS))};
}

bool tn_indexes_next(const tn_indexes *set, tn_index *at)
{
    tn_index best = {UINT64_MAX, 0};
    if (set->count && !set->chunks && set->only.value >= at->value + (set->only.width < at->width))
        best = set->only;
    const GPtrArray *all = set->chunks ? set->chunks->all : NULL;
    for (guint i = all ? first_chunk(all, at->value) : 0; all && i < all->len; i++) {
        tn_index start = start_of(all->pdata[i]);
        if (start.value > best.value)
            break;
        uint64_t from = MAX(at->value + (start.width < at->width), start.value);
        uint32_t low = chunk_next(all->pdata[i], (uint32_t)(from - start.value), true);
        if (low < SPAN && start.value + low < best.value)
            best = (tn_index){start.value + low, start.width};
    }
    *at = best;
    return best.value != UINT64_MAX;
}

uint64_t tn_indexes_series_end(const tn_indexes *set, tn_index member)
{
    uint32_t low = member.value % SPAN;
    uint32_t end = set->chunks ? SPAN : 0;
    const GPtrArray *all = set->chunks ? set->chunks->all : NULL;
    for (guint i = all ? first_chunk(all, member.value) : 0; all && i < all->len; i++) {
        tn_index start = start_of(all->pdata[i]);
        if (start.value > member.value)
            break;
        end = MIN(end, chunk_next(all->pdata[i], low, start.width != member.width));
    }
    return member.value - low + MAX(end, low + 1);
}

void tn_indexes_clear(tn_indexes *set)
{
    if (set->chunks) {
        g_hash_table_unref(set->chunks->by_key);
        g_ptr_array_unref(set->chunks->all);
        g_free(set->chunks);
    }
    *set = (tn_indexes){0};
}
