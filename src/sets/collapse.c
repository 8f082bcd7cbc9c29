/*
 * Sorting paths into shard sets, in one pass that keeps no path twice.
 *
 * A total or a hash marks the index, so such a name goes straight to its set. Other names that
 * differ only in numbers form a family, whose index is the last number seen to vary so far.
 * When a later number starts to vary, the family's sets are taken apart and sorted again.
 *
 * A timestamp in a name is not a shard number, so names that differ only there are of one family.
 * They go to different sets at first, which are joined at the end.
 */
#include "base/error.h"
#include "base/number.h"
#include "sets/firsts.h"
#include "sets/merge.h"
#include "sets/set.h"
#include "sets/stamps.h"
#include "shard/numbering.h"

/* How many members a family remembers the arrival of, for first-seen order after such a change. */
enum { MOST_ARRIVALS = 1 << 18 };

typedef struct {
    uint64_t order;
    const tn_set *set;
    tn_index index;
} arrival;

typedef struct {
    char *first; /* path, masked */
    bool has_stamps;
    size_t number; /* which of its numbers is the index */
    GPtrArray *sets;
    GArray *arrivals;
} family;

typedef struct {
    const char *text;
    size_t length;
    uint64_t order;
    tn_numbering at;
    const char *masked; /* the text without the digits of its stamps, for a family */
} input;

static void family_free(void *data)
{
    family *of = data;
    g_free(of->first);
    g_ptr_array_unref(of->sets);
    if (of->arrivals)
        g_array_unref(of->arrivals);
    g_free(of);
}

/* Eight bytes at a time: g_str_hash() took a fifth of all the time. */
static guint hash_text(const char *text, size_t length)
{
    uint64_t hash = length;
    if (length < sizeof hash)
        return g_str_hash(text);
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, text + MIN(at, length - sizeof word), sizeof word);
        hash = (hash ^ word ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

static guint hash_path(const void *key)
{
    return hash_text(key, strlen(key));
}

tfdsname_sets *tfdsname_sets_new(void)
{
    tfdsname_sets *sets = g_new0(tfdsname_sets, 1);
    sets->by_key = g_hash_table_new_full(hash_path, g_str_equal, NULL, tn_set_free);
    sets->families = g_hash_table_new_full(hash_path, g_str_equal, g_free, family_free);
    sets->most_numbers = SIZE_MAX;
    return sets;
}

void tfdsname_sets_free(tfdsname_sets *sets)
{
    if (!sets)
        return;
    g_hash_table_unref(sets->by_key);
    g_hash_table_unref(sets->families);
    if (sets->finished)
        g_ptr_array_unref(sets->finished);
    if (sets->all_firsts)
        g_ptr_array_unref(sets->all_firsts);
    g_clear_pointer(&sets->empty_files, g_ptr_array_unref);
    g_free(sets);
}

static tn_index index_of(const input *path)
{
    return (tn_index){tn_index_of(path->text, &path->at),
                      (int)(path->at.index_end - path->at.index)};
}

/* The set that a path belongs to, which is empty if it is new. */
static tn_set *set_for(tfdsname_sets *sets, const input *path)
{
    char key[TN_KEY_SIZE];
    size_t size = tn_set_key(path->text, path->length, &path->at, key);
    struct tn_recent_set *recent = &sets->recent[hash_text(key, size - 1) % TN_RECENT_SETS];
    if (recent->key_size == size && memcmp(recent->set->key, key, size) == 0)
        return recent->set;
    tn_set *set = g_hash_table_lookup(sets->by_key, key);
    if (!set) {
        set = tn_set_new(path->text, path->length, &path->at);
        set->order = path->order;
        g_hash_table_insert(sets->by_key, set->key, set);
    }
    *recent = (struct tn_recent_set){set, size};
    return set;
}

static void add_marked(tfdsname_sets *sets, const input *path)
{
    tn_set *set = set_for(sets, path);
    tn_hashed member = {index_of(path), 0};
    tn_indexes_add(&set->indexes, member.index);
    for (size_t i = 1; set->hashed && i < TN_HASH_LENGTH; i++)
        member.hash =
            member.hash << 4 | (uint64_t)g_ascii_xdigit_value(path->text[path->at.total_end + i]);
    if (set->hashed)
        g_array_append_val(set->hashed, member);
}

static bool mask(const tfdsname_sets *sets, input *path, char masked[TFDSNAME_TEXT_MAX + 1])
{
    path->masked = memcpy(masked, path->text, path->length);
    return tn_mask_stamps(masked, path->at.name, path->length, !sets->fixed_stamps);
}

static void add_to_family(tfdsname_sets *sets, family *to, input path)
{
    tn_numbering *at = &path.at;
    size_t limit = tn_extension_start(path.text, at->name, path.length);
    at->index_end = at->name;
    for (size_t number = 0; number <= to->number; number++)
        tn_next_digits(path.masked, limit, &at->index, &at->index_end);
    at->total_end = at->index_end;
    tn_set *set = set_for(sets, &path);
    if (!set->indexes.count)
        g_ptr_array_add(to->sets, set);
    arrival now = {path.order, set, index_of(&path)};
    bool later_numbers = tn_next_digits(path.masked, limit, &at->index, &at->index_end);
    if (!tn_indexes_add(&set->indexes, now.index) || set->indexes.count == 1 || !later_numbers)
        return;
    if (!to->arrivals)
        to->arrivals = g_array_new(FALSE, FALSE, sizeof now);
    if (to->arrivals->len < MOST_ARRIVALS)
        g_array_append_val(to->arrivals, now);
}

typedef struct {
    tfdsname_sets *sets;
    family *family;
    size_t name;
    uint64_t order;
} move;

static void move_member(const char *path, size_t length, G_GNUC_UNUSED tn_index index, void *data)
{
    const move *m = data;
    char masked[TFDSNAME_TEXT_MAX + 1];
    input member = {path, length, m->order, {.name = m->name}};
    mask(m->sets, &member, masked);
    add_to_family(m->sets, m->family, member);
}

static void move_one(move m, arrival member)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    m.order = member.order;
    move_member(path, tn_set_path(member.set, member.index, 0, path), member.index, &m);
}

static void change_number(tfdsname_sets *sets, family *of, size_t number, const input *cause)
{
    g_autoptr(GPtrArray) old = of->sets;
    g_autoptr(GArray) arrivals = g_steal_pointer(&of->arrivals);
    g_ptr_array_set_free_func(old, tn_set_free);
    of->sets = g_ptr_array_new();
    of->number = number;
    memset(sets->recent, 0, sizeof sets->recent);
    move m = {sets, of, cause->at.name, cause->order - 1};
    for (guint i = 0; i < old->len; i++) {
        tn_set *set = old->pdata[i];
        g_hash_table_steal(sets->by_key, set->key);
        tn_indexes_sort(&set->indexes);
        move_one(m, (arrival){set->order, set, set->indexes.only});
    }
    for (guint i = 0; arrivals && i < arrivals->len; i++)
        move_one(m, g_array_index(arrivals, arrival, i));
    for (guint i = 0; arrivals && arrivals->len == MOST_ARRIVALS && i < old->len; i++)
        tn_set_each(old->pdata[i], move_member, &m);
}

/* The last number in which a path differs from the first of its family, or 0. */
static size_t last_varying(const family *of, const input *path, size_t limit, size_t numbers)
{
    size_t found = 0;
    size_t ours[2] = {0, path->at.name};
    size_t theirs[2] = {0, path->at.name};
    size_t their_limit = strlen(of->first);
    for (size_t number = 0; number < numbers; number++) {
        tn_next_digits(path->masked, limit, &ours[0], &ours[1]);
        tn_next_digits(of->first, their_limit, &theirs[0], &theirs[1]);
        if (ours[1] - ours[0] != theirs[1] - theirs[0] ||
            memcmp(path->text + ours[0], of->first + theirs[0], ours[1] - ours[0]) != 0)
            found = number;
    }
    return found;
}

static void add_unmarked(tfdsname_sets *sets, input path)
{
    /* The family's name is the path with a 0 for each number. */
    char skeleton[TFDSNAME_TEXT_MAX + 1];
    char masked[TFDSNAME_TEXT_MAX + 1];
    bool has_stamps = mask(sets, &path, masked);
    const char *words = sets->fixed_stamps ? path.text : masked;
    tn_buffer out = {skeleton, sizeof skeleton, 0};
    size_t limit = tn_extension_start(path.text, path.at.name, path.length);
    size_t numbers = 0;
    size_t copied = 0;
    for (size_t start, end = path.at.name;
         numbers < sets->most_numbers && tn_next_digits(masked, limit, &start, &end); numbers++) {
        tn_put(&out, words + copied, start - copied);
        tn_put(&out, "0", 1);
        copied = end;
    }
    tn_put(&out, words + copied, path.length - copied);
    tn_finish(&out);
    if (!numbers) {
        path.at.index = path.at.index_end = path.at.total_end = path.length;
        set_for(sets, &path);
        return;
    }
    family *of = g_hash_table_lookup(sets->families, skeleton);
    if (!of) {
        of = g_new(family, 1);
        *of = (family){.first = g_strndup(masked, path.length), .sets = g_ptr_array_new()};
        g_hash_table_insert(sets->families, g_strdup(skeleton), of);
    }
    of->has_stamps |= has_stamps && !sets->fixed_stamps;
    size_t varying = of->number + 1 < numbers ? last_varying(of, &path, limit, numbers) : 0;
    if (varying > of->number)
        change_number(sets, of, varying, &path);
    add_to_family(sets, of, path);
}

static void add_path(tfdsname_sets *sets, const char *text, size_t length, uint64_t order)
{
    input path = {text, length, order, {0}};
    if (tn_find_any_marked_index(text, length, &path.at))
        add_marked(sets, &path);
    else
        add_unmarked(sets, path);
}

bool tfdsname_sets_add(tfdsname_sets *sets, const char *path, size_t length, tfdsname_error **error)
{
    if (sets->finished)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "finished sets take no more paths");
    if (!length || memchr(path, '\0', length))
        return tn_fail(error, TFDSNAME_ERROR_SYNTAX, "a path can't %s",
                       length ? "hold a NUL" : "be empty");
    if (!tn_limit_length(length, "path", error))
        return false;
    add_path(sets, path, length, sets->added++);
    return true;
}

bool tfdsname_sets_add_sized(tfdsname_sets *sets, const char *path, size_t length, uint64_t size,
                             tfdsname_error **error)
{
    if (!tfdsname_sets_add(sets, path, length, error))
        return false;
    if (!size && !sets->empty_files)
        sets->empty_files = tn_texts_new();
    if (!size)
        g_ptr_array_add(sets->empty_files, g_strndup(path, length));
    return true;
}

static int compare_order(const void *first, const void *second)
{
    const tn_set *a = *(tn_set *const *)first;
    const tn_set *b = *(tn_set *const *)second;
    return a->order != b->order ? tn_order(a->order, b->order) : strcmp(a->key, b->key);
}

/* Names that the family's index left alone may still differ only in an earlier number. */
static tfdsname_sets *regroup_singles(tfdsname_sets *sets, const family *of)
{
    if (!of->number || of->sets->len < 2)
        return NULL;
    tfdsname_sets *singles = tfdsname_sets_new();
    singles->most_numbers = of->number;
    singles->fixed_stamps = sets->fixed_stamps;
    singles->is_partial = sets->is_partial;
    g_ptr_array_sort(of->sets, compare_order);
    for (guint i = 0; i < of->sets->len; i++) {
        const tn_set *set = of->sets->pdata[i];
        singles->is_partial |= set->indexes.count > 1;
        if (set->indexes.count > 1)
            continue;
        char path[TFDSNAME_TEXT_MAX + 1];
        add_path(singles, path, tn_set_path(set, set->indexes.only, 0, path), set->order);
        g_hash_table_remove(sets->by_key, set->key);
    }
    return singles;
}

static void add_again(const char *path, size_t length, G_GNUC_UNUSED tn_index index, void *data)
{
    const move *m = data;
    add_path(m->sets, path, length, m->order);
}

/* An index repeats under the family's stamps, so they tell its sets apart after all. */
static tfdsname_sets *regroup_by_stamps(tfdsname_sets *sets, const family *of)
{
    tfdsname_sets *again = tfdsname_sets_new();
    again->fixed_stamps = true;
    for (guint i = 0; i < of->sets->len; i++) {
        tn_set *set = of->sets->pdata[i];
        tn_indexes_sort(&set->indexes);
        tn_set_each(set, add_again, &(move){.sets = again, .order = set->order});
        g_hash_table_remove(sets->by_key, set->key);
    }
    return again;
}

static void index_by_first(tn_set *set, const tn_set *firsts)
{
    set->firsts = firsts;
    set->is_by_first = true;
    set->is_rank = firsts->is_rank && tn_equal(tn_set_suffix(set), TN_RANK_SUFFIX);
}

/* Gives the names that are to be sorted once more, if any. */
static tfdsname_sets *close_family(tfdsname_sets *sets, family *of, GPtrArray *all_firsts)
{
    if (of->has_stamps && of->sets->len > 1 && !tn_merge_stamped(of->sets, sets->by_key, true))
        return regroup_by_stamps(sets, of);
    tn_set *firsts = sets->most_numbers == SIZE_MAX
                         ? tn_firsts_of(of->sets, of->number, !sets->fixed_stamps)
                         : NULL;
    if (firsts)
        g_ptr_array_add(all_firsts, firsts);
    for (guint i = 0; i < of->sets->len; i++) {
        tn_set *set = of->sets->pdata[i];
        set->firsts = firsts;
        if (sets->firsts || (firsts && !of->number))
            index_by_first(set, firsts ? firsts : sets->firsts);
        else
            set->is_gapless = sets->is_partial;
    }
    tfdsname_sets *singles = regroup_singles(sets, of);
    if (singles)
        singles->firsts = firsts;
    return singles;
}

static void merge_sets_with_totals(tfdsname_sets *sets)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    GHashTableIter each;
    void *value;
    for (g_hash_table_iter_init(&each, sets->by_key);
         g_hash_table_iter_next(&each, NULL, &value);) {
        const tn_set *set = value;
        if (set->total != TFDSNAME_UNKNOWN && !set->hashed)
            g_ptr_array_add(found, value);
    }
    tn_merge_stamped(found, sets->by_key, false);
}

static void move_sets(tfdsname_sets *sets, tfdsname_sets *to, GPtrArray *waiting)
{
    GHashTableIter each;
    void *value;
    for (g_hash_table_iter_init(&each, sets->families);
         g_hash_table_iter_next(&each, NULL, &value);) {
        tfdsname_sets *rest = close_family(sets, value, to->all_firsts);
        if (rest)
            g_ptr_array_add(waiting, rest);
    }
    merge_sets_with_totals(sets);
    for (g_hash_table_iter_init(&each, sets->by_key);
         g_hash_table_iter_next(&each, NULL, &value);) {
        tn_set_finish(value);
        g_ptr_array_add(to->finished, value);
    }
    g_hash_table_steal_all(sets->by_key);
    g_hash_table_remove_all(sets->families);
}

size_t tfdsname_sets_finish(tfdsname_sets *sets)
{
    if (sets->finished)
        return sets->finished->len;
    sets->finished = g_ptr_array_new_with_free_func(tn_set_free);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    sets->all_firsts = g_ptr_array_new_with_free_func(tn_set_free);
    move_sets(sets, sets, waiting);
    while (waiting->len) {
        g_autoptr(tfdsname_sets) singles = g_ptr_array_steal_index(waiting, waiting->len - 1);
        move_sets(singles, sets, waiting);
    }
    g_ptr_array_sort(sets->finished, compare_order);
    return sets->finished->len;
}
