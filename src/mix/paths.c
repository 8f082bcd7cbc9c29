/* The files that a walk's positions draw from. Where it has whole lanes, this goes through their
 * windows row by row; otherwise position by position, until it has seen every row. */
#include "base/error.h"
#include "base/progress.h"
#include "container/container.h"
#include "mix/exclusions.h"
#include "mix/walk.h"

enum { STEPS_BETWEEN_POLLS = 1 << 16 };

typedef struct {
    tfdsname_walk *walk;
    size_t source_count;
    bool **is_drawn; /* by source and row */
    size_t *unseen;  /* rows of each source that may yet be drawn */
    size_t all_unseen;
    bool has_substitutes; /* the lane at hand has met an excluded row */
    tn_progress progress;
    unsigned steps;
} search;

static void search_clear(search *s)
{
    for (size_t i = 0; i < s->source_count; i++)
        g_free(s->is_drawn[i]);
    g_free(s->is_drawn);
    g_free(s->unseen);
    tfdsname_walk_free(s->walk);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

static void mark(search *s, size_t source, size_t row)
{
    s->unseen[source] -= !s->is_drawn[source][row];
    s->all_unseen -= !s->is_drawn[source][row];
    s->is_drawn[source][row] = true;
    if (++s->steps % STEPS_BETWEEN_POLLS == 0)
        tn_progress_poll(&s->progress);
}

static void mark_places(search *s, size_t source, uint64_t epoch, uint64_t first, uint64_t count)
{
    const tfdsname_mix *mix = s->walk->mix;
    for (uint64_t place = first; place < first + count;) {
        tn_stretch at = {0};
        at.row = tn_order_row(s->walk->order, source, epoch, place, &at.before);
        at.ahead = mix->sources[source].plan->rows[at.row].take - at.before;
        if (tn_is_excluded(&mix->sources[source], at.row, s->walk->next)) {
            at = tn_order_substitute(mix, source, epoch, s->walk->next, at);
            s->has_substitutes = true;
        }
        mark(s, source, at.row);
        place += at.ahead;
    }
}

static void search_lane(search *s, size_t source, uint64_t lane)
{
    const tfdsname_mix *mix = s->walk->mix;
    uint64_t window = mix->has_seed ? mix->window : 1;
    uint64_t drawn = tn_mix_drawn_in_lane(mix, source, lane, s->walk->next);
    uint64_t end = tn_mix_drawn_in_lane(mix, source, lane, s->walk->end);
    /* Without a seed, a lane is back at the same place after that many. Only substitutes differ. */
    uint64_t repeat = mix->has_seed ? end : drawn + mix->sources[source].examples;
    s->has_substitutes = false;
    while (drawn < end && (drawn < repeat || s->has_substitutes) && s->unseen[source] &&
           !s->progress.is_cancelled) {
        tn_stand stand = tn_order_stand(mix, source, lane, drawn);
        uint64_t whole = stand.length - stand.done;
        if (whole > end - drawn)
            whole = (end - drawn) / window * window;
        if (whole && stand.done % window == 0) {
            mark_places(s, source, stand.epoch, stand.first + stand.done, whole);
            drawn += whole;
        } else {
            mark_places(s, source, stand.epoch, tn_order_place(s->walk->order, source, &stand), 1);
            drawn++;
        }
    }
}

static void count_unseen(search *s)
{
    const tfdsname_walk *walk = s->walk;
    s->all_unseen = 0;
    for (size_t i = 0; i < s->source_count; i++) {
        const tn_mix_source *source = &walk->mix->sources[i];
        size_t rows =
            tn_mix_may_draw(walk->mix, i, walk->next, walk->end) ? source->plan->count : 0;
        s->unseen[i] = 0;
        for (size_t row = 0; row < rows; row++)
            s->unseen[i] += !s->is_drawn[i][row] && !tn_is_excluded(source, row, walk->next);
        s->all_unseen += s->unseen[i];
    }
}

/* The same rows are excluded at all of the walk's positions. */
static void search_range(search *s)
{
    tfdsname_walk *walk = s->walk;
    count_unseen(s);
    if (!tn_walk_owns_lanes(walk)) {
        while (s->all_unseen && !s->progress.is_cancelled && tfdsname_walk_next(walk))
            mark(s, walk->draw.source, walk->draw.row);
        return;
    }
    for (size_t source = 0; source < s->source_count; source++) {
        for (uint64_t i = 0; i < tn_walk_lane_count(walk) && s->unseen[source]; i++)
            search_lane(s, source, tn_walk_lane(walk, i));
    }
}

static void search_all(search *s)
{
    tfdsname_walk *walk = s->walk;
    for (uint64_t end = walk->end; walk->next < end && !s->progress.is_cancelled;) {
        uint64_t next_exclusion = tn_mix_next_exclusion(walk->mix, walk->next);
        walk->end = MIN(end, next_exclusion);
        search_range(s);
        tfdsname_walk_seek(walk, walk->end);
    }
}

typedef struct {
    const tfdsname_mix *mix;
    GArray *paths;
    GHashTable *owners; /* from each path to the first source that has it */
} listing;

/* Takes over the path, which may be NULL. */
static bool add_once(const listing *list, const tn_mix_source *source, char *taken,
                     tfdsname_error **error)
{
    g_autofree char *path = taken;
    if (!path)
        return true;
    const tn_mix_source *owner = g_hash_table_lookup(list->owners, path);
    if (!owner) {
        g_hash_table_insert(list->owners, path, (void *)source);
        g_array_append_vals(list->paths, &(char *){g_steal_pointer(&path)}, 1);
        return true;
    }
    if (!list->mix->is_relative || tn_equal(owner->plan->dataset->dir, source->plan->dataset->dir))
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "with {relative}, a file of '%.200s' and one of '%.200s' are both named %s",
            owner->name, source->name, path);
    return tn_hint(error, "leave {relative} out");
}

static GArray *list_paths(const search *s, tfdsname_error **error)
{
    g_autoptr(GArray) paths = tn_path_list_new();
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    const listing list = {s->walk->mix, paths, owners};
    for (size_t place = 0; place < s->source_count; place++) {
        const tn_mix_source *source = &list.mix->sources[place];
        const tfdsname_plan *plan = source->plan;
        for (size_t i = 0; i < plan->count; i++) {
            if (!s->is_drawn[place][i])
                continue;
            const char *path = tfdsname_plan_path(plan, i);
            const tn_container *container = tn_container_named(
                tn_split_format(plan->dataset, &plan->dataset->splits[plan->rows[i].split]));
            if (!add_once(&list, source, g_strdup(path), error) ||
                !add_once(&list, source, container ? tn_companion_path(container, path) : NULL,
                          error))
                return NULL;
        }
    }
    return g_steal_pointer(&paths);
}

tfdsname_paths *tfdsname_walk_paths(const tfdsname_walk *walk, const tfdsname_options *options,
                                    tfdsname_error **error)
{
    g_auto(search) s = {.walk = tn_walk_copy(walk), .source_count = walk->mix->source_count};
    const tfdsname_mix *mix = walk->mix;
    s.is_drawn = g_new0(bool *, s.source_count);
    s.unseen = g_new0(size_t, s.source_count);
    tn_progress_init(&s.progress, options);
    for (size_t i = 0; i < s.source_count; i++)
        s.is_drawn[i] = g_new0(bool, mix->sources[i].plan->count);
    search_all(&s);
    if (s.progress.is_cancelled) {
        tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the search for files was cancelled");
        return NULL;
    }
    GArray *paths = list_paths(&s, error);
    return paths ? tn_paths_of_list(paths, (tn_share){.stride = 1, .count = paths->len}, NULL)
                 : NULL;
}
