#include "template/regex.h"

/* For a split, (\w|-)+ would overflow the JIT's stack. */
static const struct {
    const char *group;
    const char *regex;
} variables[TN_LITERAL] = {
    {"dataset_name", "[a-zA-Z]\\w*"}, {"split", "[\\w-]+"},        {"filetype_suffix", "\\w+"},
    {"shard_index", "[0-9]{5,}"},     {"num_shards", "[0-9]{5,}"},
};

static void append_literal(GString *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_iscntrl(text[i]))
            g_string_append_printf(out, "\\x%02x", text[i]);
        else
            g_string_append_printf(out, strchr("\\^$.|?*+()[]{}", text[i]) ? "\\%c" : "%c",
                                   text[i]);
    }
}

static void append_pieces(GString *out, const tfdsname_template *tmpl, bool group_values,
                          const uint64_t numbers[2], unsigned groups[TN_LITERAL])
{
    unsigned group_count = 0;
    memset(groups, 0, TN_LITERAL * sizeof *groups);
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        const tn_piece *piece = &tmpl->pieces[i];
        tn_variable variable = piece->variable;
        if (variable == TN_LITERAL || (piece->text && !group_values)) {
            append_literal(out, piece->text, piece->length);
            continue;
        }
        if (groups[variable]) {
            g_string_append_printf(out, "(?P=%s)", variables[variable].group);
            continue;
        }
        groups[variable] = ++group_count;
        g_string_append_printf(out, "(?P<%s>", variables[variable].group);
        uint64_t number =
            variable >= TN_VAR_INDEX ? numbers[variable - TN_VAR_INDEX] : TFDSNAME_UNKNOWN;
        if (piece->text)
            append_literal(out, piece->text, piece->length);
        else if (number != TFDSNAME_UNKNOWN)
            g_string_append_printf(out, "%0*" PRIu64, tn_shard_width(numbers[1]), number);
        else
            g_string_append(out, variables[variable].regex);
        g_string_append_c(out, ')');
    }
}

char *tn_regex_for_matching(const tfdsname_template *tmpl, unsigned groups[TN_LITERAL])
{
    GString *out = g_string_new(NULL);
    append_pieces(out, tmpl, false, (uint64_t[]){TFDSNAME_UNKNOWN, TFDSNAME_UNKNOWN}, groups);
    return g_string_free(g_string_append(out, "\\z"), FALSE);
}

char *tn_regex_for_users(const tfdsname_template *tmpl, uint64_t index, uint64_t shards)
{
    unsigned groups[TN_LITERAL];
    GString *out = g_string_new("^");
    append_literal(out, tmpl->prefix, strlen(tmpl->prefix));
    append_pieces(out, tmpl, true, (uint64_t[]){index, shards}, groups);
    return g_string_free(g_string_append_c(out, '$'), FALSE);
}
