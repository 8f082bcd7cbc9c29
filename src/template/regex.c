#include "template/regex.h"

#include "base/error.h"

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

typedef struct {
    const tfdsname_template *tmpl;
    bool groups_values;
    uint64_t index;
    uint64_t shards;
    unsigned *groups;
    unsigned group_count;
    GString *out;
} builder;

static const char *group_name(const tfdsname_template *tmpl, tn_variable variable)
{
    return variable >= TN_VAR_USER ? tmpl->user[variable - TN_VAR_USER].name
                                   : variables[variable].group;
}

/* Whether the user's variables could make the component that starts here . or .. */
static bool may_be_dots(const tfdsname_template *tmpl, const tn_piece *piece, size_t at)
{
    bool is_open = false;
    for (; piece < tmpl->pieces + tmpl->piece_count; piece++, at = 0) {
        if (!piece->text && piece->variable < TN_VAR_USER)
            return false;
        is_open |= !piece->text;
        for (; piece->text && at < piece->length; at++) {
            if (piece->text[at] != '.')
                return is_open && piece->text[at] == '/';
        }
    }
    return is_open;
}

static void start_component(const builder *b, const tn_piece *piece, size_t at)
{
    if (may_be_dots(b->tmpl, piece, at))
        g_string_append(b->out, "(?!\\.\\.?(?![^/]))");
}

static void append_text(const builder *b, const tn_piece *piece)
{
    for (size_t at = 0; at < piece->length; at++) {
        append_literal(b->out, piece->text + at, 1);
        if (piece->text[at] == '/')
            start_component(b, piece, at + 1);
    }
}

/* The numbers from `least` up, as `piece` shows them. The longest comes first. */
static void append_numbers(GString *out, const tn_piece *piece, uint64_t least)
{
    if (!piece->width && !least) {
        g_string_append(out, variables[piece->variable].regex);
        return;
    }
    g_autofree char *digits = g_strdup_printf("%0*" PRIu64, tn_piece_width(piece, 1), least);
    size_t length = strlen(digits);
    /* TFDS's width grows with the shard count, so there more zeros may lead. */
    g_string_append_printf(out, "%s(?:[1-9][0-9]{%zu,}|", piece->width ? "" : "0*", length);
    if (!least) {
        g_string_append_printf(out, "[0-9]{%zu})", length);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        if (digits[i] != '9')
            g_string_append_printf(out, "%.*s[%c-9][0-9]{%zu}|", (int)i, digits, digits[i] + 1,
                                   length - i - 1);
    }
    g_string_append_printf(out, "%s)", digits);
}

static void append_value(const builder *b, const tn_piece *piece)
{
    uint64_t number = tn_piece_number(b->tmpl, piece, b->index, b->shards);
    if (piece->text)
        append_text(b, piece);
    else if (piece->variable >= TN_VAR_USER)
        g_string_append(b->out, "[^/]+");
    else if (!tn_is_number(piece->variable))
        g_string_append(b->out, variables[piece->variable].regex);
    else if (number != TFDSNAME_UNKNOWN)
        g_string_append_printf(b->out, "%0*" PRIu64, tn_piece_width(piece, b->shards), number);
    else
        append_numbers(b->out, piece, piece->variable == TN_VAR_INDEX ? b->tmpl->start : 0);
}

static bool has_several_widths(const tfdsname_template *tmpl, const tn_piece *piece)
{
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        if (tmpl->pieces[i].variable == piece->variable && tmpl->pieces[i].width != piece->width)
            return true;
    }
    return false;
}

/* A number that recurs in several widths is compared without its zeros, in a group of its own. */
static bool append_same_number(builder *b, const tn_piece *piece, tfdsname_error **error)
{
    const tn_piece *next = piece + 1;
    if (next < b->tmpl->pieces + b->tmpl->piece_count &&
        (!next->text || tn_is_digit(*next->text))) {
        tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, b->tmpl->fields[TFDSNAME_FIELD_TEXT],
                   piece->offset,
                   "this number recurs in another width, and a match can't tell where it ends");
        return tn_hint(error, "give it one width, or put a separator after it");
    }
    bool is_first = !b->groups[piece->variable];
    b->group_count += is_first;
    g_string_append_printf(
        b->out, is_first ? "(?=0*(?P<_%s>[1-9][0-9]*|0)(?![0-9]))" : "(?=0*(?P=_%s)(?![0-9]))",
        group_name(b->tmpl, piece->variable));
    return true;
}

static bool append_variable(builder *b, const tn_piece *piece, tfdsname_error **error)
{
    const char *name = group_name(b->tmpl, piece->variable);
    bool varies = has_several_widths(b->tmpl, piece);
    if (varies && tn_piece_number(b->tmpl, piece, b->index, b->shards) == TFDSNAME_UNKNOWN &&
        !append_same_number(b, piece, error))
        return false;
    if (!b->groups[piece->variable]) {
        b->groups[piece->variable] = ++b->group_count;
        g_string_append_printf(b->out, "(?P<%s>", name);
        append_value(b, piece);
        g_string_append_c(b->out, ')');
    } else if (varies) {
        append_value(b, piece);
    } else {
        g_string_append_printf(b->out, "(?P=%s)", name);
    }
    return true;
}

/* Returns the pieces, after what `out` holds and before `end`. */
static char *build(builder *b, const char *end, tfdsname_error **error)
{
    memset(b->groups, 0, TN_VARIABLES * sizeof *b->groups);
    start_component(b, b->tmpl->pieces, 0);
    for (size_t i = 0; i < b->tmpl->piece_count; i++) {
        const tn_piece *piece = &b->tmpl->pieces[i];
        if (piece->variable == TN_LITERAL || (piece->text && !b->groups_values))
            append_text(b, piece);
        else if (!append_variable(b, piece, error))
            return NULL;
    }
    return g_strconcat(b->out->str, end, NULL);
}

char *tn_regex_for_matching(const tfdsname_template *tmpl, unsigned groups[TN_VARIABLES],
                            tfdsname_error **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    builder b = {tmpl, .index = TFDSNAME_UNKNOWN, .shards = TFDSNAME_UNKNOWN, .out = out};
    b.groups = groups;
    return build(&b, "\\z", error);
}

char *tn_regex_for_users(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                         tfdsname_error **error)
{
    unsigned groups[TN_VARIABLES];
    g_autoptr(GString) out = g_string_new("^");
    append_literal(out, tmpl->prefix, strlen(tmpl->prefix));
    builder b = {
        tmpl,      .groups_values = true, .index = index, .shards = shards, .groups = groups,
        .out = out};
    return build(&b, "$", error);
}
