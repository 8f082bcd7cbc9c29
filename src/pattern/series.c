#include "pattern/series.h"

#include "base/limits.h"
#include "pattern/escape.h"

enum { MOST_RANGES_SHOWN = 6 };

void tn_braces_begin(tn_braces *braces, GString *out)
{
    *braces = (tn_braces){.out = out, .start = out->len};
    g_string_append_c(out, '{');
}

static void append_number(GString *out, const char *before, uint64_t value, int width)
{
    char text[32];
    tn_buffer buffer = {text, sizeof text, 0};
    tn_put(&buffer, before, strlen(before));
    tn_put_number(&buffer, value, width);
    g_string_append_len(out, text, (gssize)buffer.length);
}

/* Writes the open series; or only its first, if it is two numbers with a gap. */
static void write_item(tn_braces *braces)
{
    tn_series *open = &braces->open;
    if (braces->items++)
        g_string_append_c(braces->out, ',');
    if (open->count == 1 || (open->count == 2 && open->step > 1)) {
        append_number(braces->out, "", open->first, open->width);
        open->first += open->step;
        open->width = MAX(open->width, tn_digit_count(open->first));
        open->count--;
        return;
    }
    append_number(braces->out, "{", open->first, open->width);
    append_number(braces->out, "..", tn_series_last(*open), open->width);
    if (open->step > 1)
        append_number(braces->out, "..", open->step, 0);
    g_string_append_c(braces->out, '}');
    open->count = 0;
}

/* Whether a range from the start of `open` would reach this index next, and spell it this wide. */
static bool continues(tn_series open, uint64_t value, int width)
{
    bool padded = open.width > tn_digit_count(open.first);
    return width == (padded ? open.width : tn_digit_count(value)) &&
           (open.count == 1 ? value > open.first : value == open.first + open.count * open.step);
}

void tn_braces_add(tn_braces *braces, tn_series series)
{
    tn_series *open = &braces->open;
    for (; series.count; series.count--, series.first += series.step) {
        while (open->count && !continues(*open, series.first, series.width))
            write_item(braces);
        if (!open->count) {
            *open = (tn_series){series.first, 1, 1, series.width};
            continue;
        }
        if (open->count++ == 1)
            open->step = series.first - open->first;
        if (open->step == series.step) {
            open->count += series.count - 1;
            return;
        }
    }
}

void tn_braces_end(tn_braces *braces)
{
    while (braces->open.count)
        write_item(braces);
    if (braces->items > 1)
        g_string_append_c(braces->out, '}');
    else
        g_string_erase(braces->out, (gssize)braces->start, 1);
}

void tn_series_append(GArray *all, tn_series series)
{
    tn_series *last = all->len ? &g_array_index(all, tn_series, all->len - 1) : NULL;
    if (last && last->width == series.width && last->step == series.step &&
        tn_series_last(*last) + last->step == series.first)
        last->count += series.count;
    else if (series.count)
        g_array_append_val(all, series);
}

void tn_series_skip_to(tn_series *rest, uint64_t index, GArray *missing)
{
    uint64_t skipped = (index - rest->first) / rest->step;
    tn_series_append(missing, (tn_series){rest->first, skipped, rest->step, rest->width});
    rest->first = index + rest->step;
    rest->count -= skipped + 1;
}

uint64_t tn_series_sum(const GArray *series)
{
    uint64_t sum = 0;
    for (guint i = 0; i < series->len; i++)
        sum += g_array_index(series, tn_series, i).count;
    return sum;
}

char *tn_series_text(const GArray *series)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(series->len, MOST_RANGES_SHOWN); i++) {
        tn_series one = g_array_index(series, tn_series, i);
        g_string_append_printf(text, "%s%" PRIu64, i ? ", " : "", one.first);
        if (one.count > 1)
            g_string_append_printf(text, "-%" PRIu64, tn_series_last(one));
        if (one.count > 1 && one.step > 1)
            g_string_append_printf(text, " in steps of %" PRIu64, one.step);
    }
    return g_string_free(g_string_append(text, series->len > MOST_RANGES_SHOWN ? ", ..." : ""),
                         FALSE);
}

bool tn_append_shorthand(GString *out, const char *prefix, size_t prefix_length, tn_series all,
                         const char *suffix)
{
    tn_shard_numbers numbers = tn_spell_numbers(0, all.count);
    const char *total = strchr(numbers.text + 1, '-');
    if (all.first || (all.count > 1 && all.step != 1) || all.count > TN_MAX_PATHS ||
        all.width != tn_shard_width(all.count) || !prefix_length ||
        prefix[prefix_length - 1] != '-' || !g_str_has_prefix(suffix, total))
        return false;
    const char *rest = suffix + strlen(total);
    if ((*rest && *rest != '.') || strchr(rest, '/'))
        return false;
    tn_escape_pattern(out, prefix, prefix_length - 1, 0);
    g_string_append_printf(out, "@%" PRIu64, all.count);
    tn_escape_pattern(out, rest, strlen(rest), 0);
    return true;
}

void tn_append_series(GString *out, const char *prefix, size_t prefix_length, const GArray *series)
{
    tn_escape_pattern(out, prefix, prefix_length, 0);
    tn_braces braces;
    tn_braces_begin(&braces, out);
    for (guint i = 0; i < series->len; i++)
        tn_braces_add(&braces, g_array_index(series, tn_series, i));
    tn_braces_end(&braces);
}

char *tn_series_pattern(const char *prefix, size_t prefix_length, const GArray *series,
                        const char *suffix)
{
    GString *out = g_string_new(NULL);
    if (series->len != 1 || !tn_append_shorthand(out, prefix, prefix_length,
                                                 g_array_index(series, tn_series, 0), suffix)) {
        tn_append_series(out, prefix, prefix_length, series);
        tn_escape_pattern(out, suffix, strlen(suffix), 0);
    }
    return g_string_free(out, FALSE);
}
