#include "sets/firsts.h"

#include "sets/stamps.h"

/* A number from here on is more likely a year, a date or a job's id than a count. */
enum { FIRST_YEAR = 1900 };

/* A member of a set, and its numbers. */
typedef struct {
    char path[TFDSNAME_TEXT_MAX + 1];
    char masked[TFDSNAME_TEXT_MAX + 1];
    size_t length;
    bool has_stamps;
    tn_numbering at; /* the number last stepped to */
} member;

static void take_member(member *m, const tn_set *set, tn_index index, bool with_times)
{
    size_t name = tn_set_name_start(set);
    m->length = tn_set_path(set, index, 0, m->path);
    memcpy(m->masked, m->path, m->length + 1);
    m->has_stamps = tn_mask_stamps(m->masked, name, m->length, with_times);
    m->at = (tn_numbering){.name = name, .index_end = name};
}

static tn_index next_number(member *m)
{
    tn_next_digits(m->masked, m->length, &m->at.index, &m->at.index_end);
    m->at.total_end = m->at.index_end;
    return (tn_index){tn_index_of(m->masked, &m->at), (int)(m->at.index_end - m->at.index)};
}

/* The one number before the index that varies among the sets, or SIZE_MAX. */
static size_t only_varying(const GPtrArray *sets, size_t number, bool with_times)
{
    g_autofree tn_index *numbers = g_new(tn_index, number);
    size_t found = SIZE_MAX;
    member m;
    for (guint i = 0; i < sets->len; i++) {
        const tn_set *set = sets->pdata[i];
        take_member(&m, set, set->indexes.only, with_times);
        for (size_t k = 0; k < number; k++) {
            tn_index next = next_number(&m);
            if (!i)
                numbers[k] = next;
            if (next.value == numbers[k].value && next.width == numbers[k].width)
                continue;
            if (found != SIZE_MAX && found != k)
                return SIZE_MAX;
            found = k;
        }
    }
    return found;
}

static tn_index least_of(tn_set *set)
{
    tn_index least = {0};
    tn_indexes_sort(&set->indexes);
    tn_indexes_next(&set->indexes, &least);
    return least;
}

/* Dates, versions, sizes and seeds are first numbers too, and skip as they please. Those that
 * count are mostly there, or start at 0 or 1 as the second number does under two of them. */
static bool are_counted(const tn_set *firsts, guint restarts)
{
    char next = *tn_set_suffix(firsts);
    return (next == '-' || next == '_') &&
           (firsts->last - firsts->first < 2 * firsts->indexes.count ||
            (firsts->first <= 1 && restarts > 1));
}

tn_set *tn_firsts_of(const GPtrArray *sets, size_t number, bool with_times)
{
    tn_set *lowest = sets->pdata[0];
    member m;
    take_member(&m, lowest, lowest->indexes.only, with_times);
    bool is_rank = tn_is_rank_file(m.path + m.at.name);
    size_t first = is_rank ? 0 : sets->len > 1 ? only_varying(sets, number, with_times) : SIZE_MAX;
    if (first == SIZE_MAX)
        return NULL;

    tn_indexes all = {0};
    tn_index second = {UINT64_MAX, 0};
    guint restarts = 0;
    bool is_dated = false;
    for (guint i = 0; i < sets->len; i++) {
        tn_set *set = sets->pdata[i];
        tn_index least = least_of(set);
        restarts += least.value <= 1;
        if (least.value < second.value) {
            second = least;
            lowest = set;
        }
        take_member(&m, set, least, with_times);
        for (size_t k = 0; k < first; k++)
            is_dated |= next_number(&m).value >= FIRST_YEAR;
        tn_indexes_add(&all, next_number(&m));
        for (; first == number && tn_indexes_next(&set->indexes, &least); least.width++)
            tn_indexes_add(&all, least);
    }

    take_member(&m, lowest, second, with_times);
    for (size_t k = 0; k <= first; k++)
        next_number(&m);
    if (is_rank)
        m.length = m.at.index_end + g_strlcpy(m.path + m.at.index_end, TN_RANK_SUFFIX,
                                              sizeof m.path - m.at.index_end);
    tn_set *firsts = tn_set_new(m.path, m.length, &m.at);
    firsts->indexes = all;
    firsts->stamps_vary = m.has_stamps && with_times;
    firsts->is_rank = is_rank;
    tn_set_finish(firsts);
    firsts->is_gapless |=
        !is_rank && (is_dated || firsts->first >= FIRST_YEAR || !are_counted(firsts, restarts));
    return firsts;
}
