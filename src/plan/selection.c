#include "plan/selection.h"

#include "base/error.h"
#include "base/extensions.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "container/container.h"
#include "plan/counting.h"
#include "plan/epoch.h"
#include "plan/expression.h"

typedef struct {
    const tn_selection *selection;
    const char *text;
    const tn_term *term;
    const tn_split *split;
    tfdsname_error **error;
} resolver;

/* What the names of a split's files say about counting them. */
typedef struct {
    bool are_countable; /* each shows one and the same format that has examples */
    bool may_be_tokens;
    bool has_compressed; /* in a way that we read */
    const char *opaque;  /* the path of one whose compression we don't */
} prospects;

static prospects prospects_of(const tn_split *split)
{
    prospects found = {.are_countable = true, .may_be_tokens = true};
    const tn_container *first = NULL;
    for (uint64_t i = 0; i < split->shards; i++) {
        const char *path = split->listed[i].path;
        tn_format format = tn_format_of_path(path);
        const tn_container *own = format.container ? format.container : format.candidate;
        first = i ? first : own;
        found.are_countable &= own && own == first && own->has_examples;
        found.may_be_tokens &= (tn_path_roles(path) & TN_TOKENS) != 0;
        found.has_compressed |= format.codec != NULL;
        if (format.is_opaque && !(own && own->compresses_inside && !split->sizes))
            found.opaque = path;
    }
    return found;
}

/* Gives the hint for a split that a new index would not count either. False if one would. */
static bool hint_without_index(const tfdsname_dataset *dataset, const tn_split *split,
                               const tn_container *container, tfdsname_error **error)
{
    prospects names = prospects_of(split);
    bool is_indexed = dataset->is_indexed;
    bool was_tried = container && (is_indexed || split->gave_no_count);
    if (container && !was_tried && !names.opaque)
        return false;
    if (split->starts)
        return false;
    if (names.opaque)
        tn_hint(error, "%s must be unpacked or joined first; whole splits can be shared by files",
                names.opaque);
    else if (is_indexed && (!container || names.has_compressed) && names.are_countable)
        tn_hint(error, "its index is from before this format was known; write that again, with "
                       "{force} and the same options");
    else if (names.may_be_tokens)
        tn_hint(error, "if the files hold tokens, give {tokens N}, and {dtype} for those without a "
                       "header; whole splits can be shared by files");
    else if (container || is_indexed)
        tn_hint(error, "some of its files give no count, as man tfdsname-formats explains; whole "
                       "splits can be shared by files");
    else
        tn_hint(error, "the names show no format, so give it with {file_format} if man "
                       "tfdsname-formats lists it; whole splits can be shared by files");
    return true;
}

static bool fail_uncounted(const tfdsname_dataset *dataset, const tn_split *split, bool for_node,
                           tfdsname_error **error)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    g_autofree char *dir = tn_quote(dataset->dir);
    if (container && !container->has_examples) {
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "the split '%s' is %s files, which hold no examples", split->name, container->name);
        return tn_hint(error, "the paths of whole splits work, shared by files");
    }
    tn_fail(
        error, TFDSNAME_ERROR_METADATA,
        for_node
            ? "a node holds only some of the files, so {node} needs the counts of '%s' in a manifest"
            : "the examples of the split '%s' are not counted",
        split->name);
    if (hint_without_index(dataset, split, container, error))
        return false;
    if (!for_node && split->bytes == TFDSNAME_UNKNOWN)
        return tn_hint(error, "count them with tfdsname_dataset_with_counts()");
    bool is_remote = tn_scheme_length(dataset->dir);
    if (!for_node && error)
        tn_reword(error, TFDSNAME_ERROR_METADATA, "%p, as that would read %s",
                  tn_message_of(*error), is_remote ? "whole files from a store" : "over 1 GiB");
    if (is_remote)
        return tn_hint(
            error, "run {index %s} with {manifest FILE}, and then give that option here too", dir);
    return tn_hint(error, "run {index %s}, which records the counts, and then open that directory",
                   dir);
}

static bool need_lengths_of(const tn_selection *selection, const tn_split *split,
                            tfdsname_error **error)
{
    bool for_node = selection->options->node.count && split->listed &&
                    !tn_has_fixed_list(selection->dataset, split);
    bool needs_all_files = for_node && split->is_from_footers;
    if (split->starts && !needs_all_files)
        return true;
    if (split->listed)
        return fail_uncounted(selection->dataset, split, for_node, error);
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "the metadata has no shardLengths for the split '%s', so its examples can't be counted",
            split->name);
    return tn_hint(error,
                   "an old TFDS wrote it; the paths of whole splits still work, shared by files");
}

/* Python's round(). nearbyint() would follow the caller's rounding mode. */
static uint64_t round_half_even(double value)
{
    uint64_t whole = (uint64_t)value;
    double rest = value - (double)whole;
    return whole + (rest > 0.5 || (rest == 0.5 && whole % 2));
}

/* TFDS takes such a bound for the start, so that the last 1% would be everything. */
static bool fail_lost_sign(const resolver *r, const tn_bound *bound)
{
    tn_error_set(r->error, TFDSNAME_ERROR_RANGE, r->text, bound->offset,
                 "this negative percent of the %" PRIu64
                 " example%s in '%s' rounds to 0, which is the split's start and not its end",
                 r->split->examples, tn_plural(r->split->examples), r->split->name);
    return tn_hint(r->error, "give the slice's bounds as counts, such as %s[%s]", r->term->split,
                   bound == &r->term->from ? "-1:" : ":-1");
}

static bool resolve_bound(const resolver *r, const tn_bound *bound, uint64_t *example)
{
    const tn_split *split = r->split;
    uint64_t size = bound->size;
    if (!bound->given)
        return true;
    if (r->term->unit == TN_SHARDS_UNIT) {
        size = MIN(size, split->shards);
        *example = split->starts[bound->negative && bound->size ? split->shards - size : size];
        return true;
    }
    if (r->term->unit == TN_PERCENT) {
        /* Past 2^53 examples, doubles can miss the end in either direction. */
        size = ABS(bound->percent) == 100
                   ? split->examples
                   : round_half_even(ABS(bound->percent) * (double)split->examples / 100.0);
        size = MIN(size, split->examples);
        if (bound->percent < 0 && !size && split->examples)
            return fail_lost_sign(r, bound);
    }
    if (size > split->examples)
        return tn_fail_at(r->error, TFDSNAME_ERROR_RANGE, r->text, bound->offset,
                          "this bound is out of range: '%s' has %" PRIu64 " example%s", split->name,
                          split->examples, tn_plural(split->examples));
    *example = bound->negative && size ? split->examples - size : size;
    return true;
}

static bool resolve_single(const resolver *r, tn_slice *slice)
{
    const tn_bound *bound = &r->term->from;
    uint64_t shards = r->split->shards;
    uint64_t index = bound->negative && bound->size ? shards - bound->size : bound->size;
    if (bound->size > shards || index >= shards)
        return tn_fail_at(r->error, TFDSNAME_ERROR_RANGE, r->text, bound->offset,
                          "there is no such shard: '%s' has %" PRIu64 ", counted from 0",
                          r->split->name, shards);
    slice->from = r->split->starts[index];
    slice->to = r->split->starts[index + 1];
    return true;
}

static bool resolve_slice(const resolver *r, tn_slice *slice)
{
    if (!need_lengths_of(r->selection, r->split, r->error))
        return false;
    if (r->term->single)
        return resolve_single(r, slice);
    if (!resolve_bound(r, &r->term->from, &slice->from) ||
        !resolve_bound(r, &r->term->to, &slice->to))
        return false;
    slice->to = MAX(slice->from, slice->to);
    return true;
}

static tn_slice whole_split(const tn_split *split)
{
    return (tn_slice){split, 0, split->starts ? split->examples : 0, true};
}

static bool add_term(tn_selection *selection, resolver *r)
{
    GHashTable *map = selection->options->split_map;
    const char *mapped = map ? g_hash_table_lookup(map, r->term->split) : NULL;
    const char *name = mapped ? mapped : r->term->split;
    tn_slice slice = {0};
    if (r->term->sliced || !tn_equal(name, "all")) {
        r->split = tn_dataset_split(selection->dataset, name, r->error);
        if (!r->split)
            return false;
        slice = whole_split(r->split);
        slice.whole = !r->term->sliced;
        if (r->term->sliced && !resolve_slice(r, &slice))
            return false;
    } else if (selection->dataset->absent_split) {
        tn_fail(r->error, TFDSNAME_ERROR_NOT_FOUND,
                "%s names the split '%s', which has no file here", selection->dataset->manifest,
                selection->dataset->absent_split);
        return tn_hint(r->error, "fetch it, or select the other splits by name");
    }
    g_array_append_val(selection->slices, slice);
    return true;
}

static bool next_uncut(tn_selection *selection, tn_slice *slice)
{
    for (; selection->slice < selection->slices->len; selection->slice++, selection->split = 0) {
        *slice = g_array_index(selection->slices, tn_slice, selection->slice);
        if (slice->split) {
            selection->slice++;
            return true;
        }
        if (selection->split < selection->dataset->split_count) {
            *slice = whole_split(&selection->dataset->splits[selection->split++]);
            return true;
        }
    }
    selection->slice = 0;
    return false;
}

bool tn_selection_next(tn_selection *selection, tn_slice *slice)
{
    if (!next_uncut(selection, slice))
        return false;
    if (selection->by_examples && !selection->is_cut) {
        tn_share share = tn_share_cut(selection->options, slice->to - slice->from);
        *slice = (tn_slice){slice->split, slice->from + share.first,
                            slice->from + share.first + share.count, false};
    }
    return true;
}

/* Goes over all terms once, for what only their sum can tell. */
static bool review(tn_selection *selection, const char *text, bool need_lengths,
                   tfdsname_error **warnings, tfdsname_error **error)
{
    uint64_t terms = 0;
    uint64_t examples = 0;
    bool has_files = false;
    bool wants_examples = need_lengths || selection->by_examples;
    tn_share sum = {0};
    for (tn_slice slice; next_uncut(selection, &slice);) {
        if (++terms > TN_MAX_PLAN_ROWS)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the expression is over the limit of 10^7 terms");
        if (wants_examples && !need_lengths_of(selection, slice.split, error))
            return false;
        tn_share share = tn_share_cut(selection->options, slice.to - slice.from);
        examples = tn_add(examples, slice.to - slice.from);
        sum.count = tn_add(sum.count, share.count);
        sum.dropped = tn_add(sum.dropped, share.dropped);
        has_files |= slice.whole && slice.split->shards && !wants_examples;
    }
    if (!examples && !has_files)
        tn_warn(warnings, TFDSNAME_WARNING_EMPTY, "'%s' selects no examples of %s", text,
                selection->dataset->dir);
    if (selection->is_cut)
        return true;
    bool starved_by_terms = terms > 1 && examples && !sum.count;
    if (selection->by_examples && starved_by_terms) {
        tn_warn_dropped(sum.dropped, examples, "example", warnings);
        tn_warn(warnings, TFDSNAME_WARNING_EMPTY,
                "this worker gets nothing: each of the %" PRIu64
                " terms is shared separately, and none has enough examples to reach it",
                terms);
    } else if (selection->by_examples) {
        tn_share_warn(sum, examples, "example", warnings);
    }
    return true;
}

static bool validate_epoch(const tfdsname_options *options, bool node_only, tfdsname_error **error)
{
    if (options->unit == TFDSNAME_BY_FILES) {
        g_auto(tn_wording) option = tn_epoch_option(options);
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "%p shares by examples, which contradicts {by files}", &option);
    }
    if (options->pad && options->drop_remainder)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "{pad} contradicts {drop_remainder}");
    return !node_only || !options->worker_count ||
           tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                   "files are shared by {node} or by {worker}, not by both");
}

bool tn_selection_init(tn_selection *selection, const tfdsname_dataset *dataset,
                       const char *expression, const tfdsname_options *options, tfdsname_unit unit,
                       bool need_lengths, tfdsname_error **warnings, tfdsname_error **error)
{
    options = tn_options(options);
    *selection = (tn_selection){
        .dataset = dataset,
        .options = options,
        .by_examples =
            options->worker_count && (options->unit ? options->unit : unit) == TFDSNAME_BY_EXAMPLES,
        .slices = g_array_new(FALSE, FALSE, sizeof(tn_slice)),
    };
    /* Files that are dealt are shuffled as files, which is no epoch. */
    bool wants_examples = need_lengths || selection->by_examples;
    bool node_only = options->node.count && !wants_examples;
    selection->is_cut = node_only || (tn_is_epoch(options) && wants_examples);
    selection->by_examples |= selection->is_cut;
    if (selection->is_cut && !validate_epoch(options, node_only, error))
        return false;
    resolver r = {selection, .text = expression ? expression : "all", .error = error};
    g_autoptr(GArray) terms = tn_expression_parse(r.text, error);
    for (guint i = 0; terms && i < terms->len; i++) {
        r.term = &g_array_index(terms, tn_term, i);
        if (!add_term(selection, &r))
            return false;
    }
    if (!terms || !review(selection, r.text, need_lengths, warnings, error))
        return false;
    if (!selection->is_cut)
        return true;
    GArray *all = g_array_new(FALSE, FALSE, sizeof(tn_slice));
    for (tn_slice slice; next_uncut(selection, &slice);)
        g_array_append_val(all, slice);
    g_array_unref(selection->slices);
    selection->slices = all;
    return tn_epoch_apply(&selection->slices, options, node_only, warnings, error);
}

void tn_selection_clear(tn_selection *selection)
{
    g_clear_pointer(&selection->slices, g_array_unref);
}
