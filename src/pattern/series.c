#include "pattern/series.h"

#include "base/number.h"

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
