/* Splitting a template's text into literals and variables. */
#include "base/error.h"
#include "base/typo.h"
#include "template/template.h"

static const char *const variable_names[] = {
    "DATASET", "SPLIT", "FILEFORMAT", "SHARD_INDEX", "NUM_SHARDS", "SHARD_X_OF_Y", NULL};
enum { X_OF_Y = TN_VAR_SHARDS + 1 };

/* PCRE2 takes no longer name for a group. */
enum { MAX_NAME = 32 };

/* The fields of a match, the groups of a regex and the built-in variables in lower case. */
static const struct {
    const char *name;
    const char *meant;
} reserved[] = {
    {"dataset", "DATASET"},
    {"dataset_name", "DATASET"},
    {"split", "SPLIT"},
    {"fileformat", "FILEFORMAT"},
    {"file_format", "FILEFORMAT"},
    {"filetype_suffix", "FILEFORMAT"},
    {"index", "SHARD_INDEX"},
    {"shard_index", "SHARD_INDEX"},
    {"shards", "NUM_SHARDS"},
    {"num_shards", "NUM_SHARDS"},
    {"shard_x_of_y", "SHARD_X_OF_Y"},
    {"path", NULL},
};

static bool is_user_name(const char *name)
{
    return g_ascii_islower(*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static bool fail_variable(const char *text, size_t offset, const char *name, const char *meant,
                          tfdsname_error **error)
{
    tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, offset, "there is no variable {%s}", name);
    g_autofree char *all = g_strjoinv(", ", (char **)variable_names);
    return meant
               ? tn_hint(error, "did you mean {%s}?", meant)
               : tn_hint(
                     error,
                     "the variables are %s, and outside TFDS your own, of a-z, 0-9 and _; write {{ and }} for braces",
                     all);
}

static bool fail_for_tfds(const char *text, size_t offset, tfdsname_error **error)
{
    tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, offset, "TFDS can't read %.*s} in a template",
               (int)strcspn(text + offset, "}"), text + offset);
    return tn_hint(error, "its templates have no widths, and no variables in lower case");
}

/* Gives `piece` the user's variable `name`, which is added if it is new. */
static bool read_user_variable(tfdsname_template *tmpl, const char *name, tn_piece *piece,
                               tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    if (!is_user_name(name))
        return fail_variable(text, piece->offset, name, tn_closest(name, variable_names), error);
    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++) {
        if (!tn_equal(name, reserved[i].name))
            continue;
        if (reserved[i].meant)
            return fail_variable(text, piece->offset, name, reserved[i].meant, error);
        tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, piece->offset,
                   "'%s' is already a field of every match", name);
        return tn_hint(error, "give the variable another name");
    }
    if (tmpl->is_for_tfds)
        return fail_for_tfds(text, piece->offset, error);
    unsigned i = 0;
    while (i < tmpl->user_count && !tn_equal(name, tmpl->user[i].name))
        i++;
    if (i == TN_MAX_USER_VARIABLES || strlen(name) > MAX_NAME)
        return tn_fail_at(error, TFDSNAME_ERROR_LIMIT, text, piece->offset,
                          "this is over the limit of %d variables of %d characters each",
                          TN_MAX_USER_VARIABLES, MAX_NAME);
    if (i == tmpl->user_count)
        tmpl->user[tmpl->user_count++].name = g_strdup(name);
    piece->variable = TN_VAR_USER + i;
    return true;
}

/* `digits` is what follows the colon. */
static bool read_width(const tfdsname_template *tmpl, const char *name, const char *digits,
                       tn_piece *piece, tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    if (tmpl->is_for_tfds)
        return fail_for_tfds(text, piece->offset, error);
    if (!tn_is_number(piece->variable))
        return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, piece->offset,
                          "{%s} is text, and only a shard's numbers have a width", name);
    const char *end = tn_skip_digits(digits);
    uint64_t width = tn_number(digits, end);
    bool fits = width >= 1 && width <= TN_MAX_WIDTH;
    if (fits && !*end && *digits != '0') {
        piece->width = (int)width;
        return true;
    }
    tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, piece->offset,
               "a width is a plain number from 1 to %d, not '%s'", TN_MAX_WIDTH, digits);
    return tn_hint(error, "write {%s:%d}", name, fits ? (int)width : 1);
}

/* Adds the variable whose `{` is at `*offset`, and moves past it. */
static bool add_variable(tfdsname_template *tmpl, size_t *offset, GArray *pieces,
                         tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    size_t start = *offset;
    size_t length = strcspn(text + start + 1, "{}");
    if (text[start] == '}' || text[start + 1 + length] != '}') {
        tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, start, "this brace has no partner");
        return tn_hint(error, "write {{ and }} for braces that are part of a name");
    }
    g_autofree char *name = g_strndup(text + start + 1, length);
    char *colon = strchr(name, ':');
    if (colon)
        *colon = '\0';
    unsigned found = 0;
    while (found <= X_OF_Y && !tn_equal(name, variable_names[found]))
        found++;
    tn_piece piece = {.variable = found == X_OF_Y ? TN_VAR_INDEX : found, .offset = start};
    if ((found > X_OF_Y && !read_user_variable(tmpl, name, &piece, error)) ||
        (colon && !read_width(tmpl, name, colon + 1, &piece, error)))
        return false;
    g_array_append_val(pieces, piece);
    if (found == X_OF_Y) {
        tn_piece of = {TN_LITERAL, .text = "-of-", .length = strlen("-of-"), .offset = start};
        g_array_append_val(pieces, of);
        piece.variable = TN_VAR_SHARDS;
        g_array_append_val(pieces, piece);
    }
    *offset += length + 2;
    return true;
}

bool tn_template_split(tfdsname_template *tmpl, tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(tn_piece));
    for (size_t offset = 0; text[offset];) {
        size_t length = strcspn(text + offset, "{}");
        if (length || text[offset + 1] == text[offset]) {
            tn_piece piece = {TN_LITERAL, .text = text + offset, .length = MAX(length, 1),
                              .offset = offset};
            g_array_append_val(pieces, piece);
            offset += length ? length : 2;
        } else if (!add_variable(tmpl, &offset, pieces, error)) {
            return false;
        }
    }
    tmpl->piece_count = pieces->len;
    tmpl->pieces = g_array_steal(pieces, NULL);
    return true;
}
