#include "plan/plan.h"

#include "base/error.h"
#include "base/limits.h"
#include "plan/files.h"

/* What the rows of one split share. */
typedef struct {
    unsigned terms;
    uint64_t first; /* the shards that they reach */
    uint64_t end;
    uint32_t *paths; /* by shard from `first`, where several terms may name one */
} split_texts;

/* Rows are walked twice: to measure them against the limits, and then to store them. */
typedef struct {
    tn_selection selection;
    tn_files files; /* only when they are dealt */
    tn_namer namer;
    split_texts *splits;
    uint64_t row_count;
    uint64_t path_bytes;
    char *texts;
    size_t text_length;
    size_t text_room;
    tn_plan_row *rows;
} builder;

static void builder_clear(builder *b)
{
    for (size_t i = 0; b->splits && i < b->selection.dataset->split_count; i++)
        g_free(b->splits[i].paths);
    tn_namer_clear(&b->namer);
    g_free(b->splits);
    g_free(b->rows);
    g_free(b->texts);
    tn_files_clear(&b->files);
    tn_selection_clear(&b->selection);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

static bool gives_row(const builder *b, const tn_split *split, uint64_t index)
{
    return tn_shard_length(split, index) &&
           (!b->files.ranges || tn_files_has(&b->files, split, index));
}

static bool measure(builder *b, const tn_slice *slice, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = b->selection.dataset;
    split_texts *texts = &b->splits[slice->split - dataset->splits];
    uint64_t first;
    uint64_t end;
    tn_slice_shards(slice, &first, &end);
    if (first == end)
        return true;
    texts->first = texts->terms++ ? MIN(texts->first, first) : first;
    texts->end = MAX(texts->end, end);
    tn_run run;
    for (uint64_t index = first, named = first; index < end; index++) {
        if (index == named) {
            tn_name_shards(&b->namer, slice->split, index, end - index, &run);
            named += run.count;
        }
        bool gives = gives_row(b, slice->split, index);
        b->row_count += gives;
        b->path_bytes += gives * (run.length + 1);
    }
    if (b->row_count > TN_MAX_PLAN_ROWS)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the plan is over the limit of 10^7 rows");
    return b->path_bytes <= TN_MAX_PLAN_BYTES ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT,
                   "the paths of the plan are over the limit of 1 GiB");
}

/* The room grows with the need, as terms that share paths use less than was measured. */
static bool add_text(builder *b, const char *text, size_t size)
{
    if (b->text_length + size > b->text_room) {
        size_t room = MIN(2 * (b->text_length + size), b->path_bytes + 1);
        char *texts = g_try_realloc(b->texts, room);
        if (!texts)
            return false;
        b->texts = texts;
        b->text_room = room;
    }
    memcpy(b->texts + b->text_length, text, size);
    b->text_length += size;
    return true;
}

/* Gives its offset, or 0 without the memory. */
static uint32_t store_path(builder *b, split_texts *texts, const tn_split *split, uint64_t index)
{
    if (!texts->paths && texts->terms > 1 &&
        !(texts->paths = g_try_new0(uint32_t, texts->end - texts->first)))
        return 0;
    uint32_t unshared = 0;
    uint32_t *offset = texts->paths ? &texts->paths[index - texts->first] : &unshared;
    if (!*offset) {
        uint32_t start = (uint32_t)b->text_length;
        tn_run run;
        tn_name_shards(&b->namer, split, index, 1, &run);
        *offset = add_text(b, run.path, run.length + 1) ? start : 0;
    }
    return *offset;
}

static bool store(builder *b, const tn_slice *slice)
{
    const tn_split *split = slice->split;
    split_texts *texts = &b->splits[split - b->selection.dataset->splits];
    uint64_t index;
    uint64_t end;
    for (tn_slice_shards(slice, &index, &end); index < end; index++) {
        if (!gives_row(b, split, index))
            continue;
        uint32_t path = store_path(b, texts, split, index);
        if (!path)
            return false;
        uint64_t from = MAX(slice->from, split->starts[index]);
        b->rows[b->row_count++] = (tn_plan_row){
            from - split->starts[index], MIN(slice->to, split->starts[index + 1]) - from, path,
            (uint32_t)(texts - b->splits), (uint32_t)index};
    }
    return true;
}

/* A manifest decides how many rows there are, so the memory may not suffice. */
static bool store_all(builder *b, tfdsname_error **error)
{
    uint64_t count = b->row_count;
    b->rows = g_try_new(tn_plan_row, count);
    b->row_count = 0;
    bool fits = (b->rows || !count) && add_text(b, "", 1); /* so that no offset is 0 */
    for (tn_slice slice; fits && tn_selection_next(&b->selection, &slice);)
        fits = store(b, &slice);
    if (fits)
        return true;
    g_clear_pointer(&b->rows, g_free); /* the error needs memory too */
    g_clear_pointer(&b->texts, g_free);
    return tn_fail_memory(error, b->selection.dataset->dir);
}

bool tn_require_split(const tfdsname_dataset *dataset, const char *expression,
                      tfdsname_error **error)
{
    if (expression || dataset->split_count <= 1)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < dataset->split_count; i++)
        g_ptr_array_add(names, (char *)dataset->splits[i].name);
    g_autofree char *list = tn_join_some(names, 20);
    const char *example = tn_dataset_split(dataset, "train", NULL) ? "train" : names->pdata[0];
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "no split was named, and %s has %zu: %s", dataset->dir,
            dataset->split_count, list);
    return tn_hint(error, "name one, as with {split %s}, or give {split %s}", example, "all");
}

tfdsname_plan *tfdsname_plan_new(const tfdsname_dataset *dataset, const char *expression,
                                 const tfdsname_options *options, tfdsname_error **error)
{
    if (!tn_require_split(dataset, expression, error))
        return NULL;
    g_autoptr(tfdsname_error) warnings = NULL;
    g_auto(builder) b = {.namer = {dataset, dataset->file_format, tn_options(options)->relative}};
    if (!tn_selection_init(&b.selection, dataset, expression, options, TFDSNAME_BY_EXAMPLES, true,
                           &warnings, error))
        return NULL;
    bool deals_files = b.selection.options->worker_count && !b.selection.by_examples;
    if (deals_files && !tn_files_init(&b.files, &b.selection, &warnings, error))
        return NULL;
    b.splits = g_new0(split_texts, dataset->split_count);
    const tn_split *first_split = NULL;
    tn_slice slice;
    while (tn_selection_next(&b.selection, &slice)) {
        first_split = first_split ? first_split : slice.split;
        if (!measure(&b, &slice, error))
            return NULL;
    }
    if (!b.row_count && b.files.share.count)
        tn_warn(&warnings, TFDSNAME_WARNING_EMPTY, "this worker gets nothing: its files are empty");

    if (!store_all(&b, error))
        return NULL;
    tfdsname_plan *plan = g_atomic_rc_box_new(tfdsname_plan);
    *plan =
        (tfdsname_plan){tn_dataset_ref(dataset),   g_steal_pointer(&b.rows),   (size_t)b.row_count,
                        g_steal_pointer(&b.texts), g_steal_pointer(&warnings), first_split};
    return plan;
}

static void plan_clear(void *data)
{
    tfdsname_plan *plan = data;
    tfdsname_dataset_free(plan->dataset);
    g_free(plan->rows);
    g_free(plan->texts);
    tfdsname_error_free(plan->warnings);
}

void tfdsname_plan_free(tfdsname_plan *plan)
{
    if (plan)
        g_atomic_rc_box_release_full(plan, plan_clear);
}

static int compare_slices(const void *first, const void *second)
{
    const tn_slice *a = first;
    const tn_slice *b = second;
    return a->split != b->split ? (a->split > b->split ? 1 : -1) : tn_order(a->from, b->from);
}

void tn_select_rows(tn_selection *selection, const tfdsname_plan *plan)
{
    *selection = (tn_selection){plan->dataset, tn_options(NULL),
                                .slices = g_array_new(FALSE, FALSE, sizeof(tn_slice))};
    for (const tn_plan_row *row = plan->rows; row && row < plan->rows + plan->count; row++) {
        const tn_split *split = &plan->dataset->splits[row->split];
        uint64_t from = split->starts[row->index] + row->skip;
        g_array_append_vals(selection->slices, &(tn_slice){split, from, from + row->take}, 1);
    }
    g_array_sort(selection->slices, compare_slices);
}

uint64_t tfdsname_plan_examples(const tfdsname_plan *plan)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < plan->count; i++)
        sum = tn_add(sum, plan->rows[i].take);
    return sum;
}

const tfdsname_error *tfdsname_plan_warnings(const tfdsname_plan *plan)
{
    return plan->warnings;
}

size_t tfdsname_plan_count(const tfdsname_plan *plan)
{
    return plan->count;
}

const char *tfdsname_plan_path(const tfdsname_plan *plan, size_t i)
{
    return i < plan->count ? plan->texts + plan->rows[i].path : NULL;
}

uint64_t tfdsname_plan_skip(const tfdsname_plan *plan, size_t i)
{
    return i < plan->count ? plan->rows[i].skip : TFDSNAME_UNKNOWN;
}

uint64_t tfdsname_plan_take(const tfdsname_plan *plan, size_t i)
{
    return i < plan->count ? plan->rows[i].take : TFDSNAME_UNKNOWN;
}

const char *tfdsname_plan_split(const tfdsname_plan *plan, size_t i)
{
    return i < plan->count ? plan->dataset->splits[plan->rows[i].split].name : NULL;
}

uint64_t tfdsname_plan_index(const tfdsname_plan *plan, size_t i)
{
    return i < plan->count ? plan->rows[i].index : TFDSNAME_UNKNOWN;
}
