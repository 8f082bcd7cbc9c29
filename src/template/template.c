/* Parsing a template, and giving its variables values. */
#include "template/template.h"

#include "base/error.h"
#include "base/path.h"
#include "base/typo.h"

static const char *const variable_names[] = {
    "DATASET", "SPLIT", "FILEFORMAT", "SHARD_INDEX", "NUM_SHARDS", "SHARD_X_OF_Y", NULL};
enum { X_OF_Y = TN_VAR_SHARDS + 1 };

static void add_piece(GArray *pieces, tn_variable variable, const char *text, size_t length,
                      size_t offset)
{
    tn_piece piece = {variable, text, length, offset};
    g_array_append_val(pieces, piece);
}

static bool fail_variable(const char *text, size_t offset, const char *name, tfdsname_error **error)
{
    tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, offset, "there is no variable {%s}", name);
    const char *closest = tn_closest(name, variable_names);
    g_autofree char *all = g_strjoinv(", ", (char **)variable_names);
    return closest ? tn_hint(error, "did you mean {%s}?", closest)
                   : tn_hint(error, "the variables are %s; write {{ and }} for braces", all);
}

/* Adds the variable whose `{` is at `*offset`, and moves past it. */
static bool add_variable(const tfdsname_template *tmpl, size_t *offset, GArray *pieces,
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
    unsigned found = 0;
    while (found <= X_OF_Y && !tn_equal(name, variable_names[found]))
        found++;
    if (found > X_OF_Y)
        return fail_variable(text, start, name, error);
    if (found == X_OF_Y) {
        add_piece(pieces, TN_VAR_INDEX, NULL, 0, start);
        add_piece(pieces, TN_LITERAL, "-of-", strlen("-of-"), start);
        add_piece(pieces, TN_VAR_SHARDS, NULL, 0, start);
    } else {
        const char *value = found < TN_VAR_INDEX ? tmpl->fields[found] : NULL;
        add_piece(pieces, found, value, value ? strlen(value) : 0, start);
    }
    *offset += length + 2;
    return true;
}

static bool split_pieces(tfdsname_template *tmpl, tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(tn_piece));
    for (size_t offset = 0; text[offset];) {
        size_t length = strcspn(text + offset, "{}");
        if (length || text[offset + 1] == text[offset]) {
            add_piece(pieces, TN_LITERAL, text + offset, MAX(length, 1), offset);
            offset += length ? length : 2;
        } else if (!add_variable(tmpl, &offset, pieces, error)) {
            return false;
        }
    }
    tmpl->piece_count = pieces->len;
    tmpl->pieces = g_array_steal(pieces, NULL);
    return true;
}

/* Values may hold slashes and dots too, so this looks at the text they give together. */
static bool validate_components(const tfdsname_template *tmpl, tfdsname_error **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        const tn_piece *piece = &tmpl->pieces[i];
        g_string_append_len(path, piece->text ? piece->text : "x",
                            piece->text ? (gssize)piece->length : 1);
        if (!tn_limit_length(path->len, "path", error))
            return false;
    }
    if (tn_path_stays_inside(path->str))
        return true;
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    tn_fail(error, TFDSNAME_ERROR_SYNTAX, "the template '%s' %s an empty, . or .. component", text,
            tn_path_stays_inside(text) ? "with these values gives" : "has");
    return tn_hint(error, "a template's paths stay below its directory ({dir})");
}

static bool has_letter_or_digit(const char *text)
{
    for (; *text; text = g_utf8_next_char(text)) {
        if (g_unichar_isalnum(g_utf8_get_char(text)))
            return true;
    }
    return false;
}

static bool validate_field(tfdsname_field field, const char *value, tfdsname_error **error)
{
    static const char *const nouns[] = {"a dataset name", "a split", "a file format", NULL,
                                        "a template"};
    if (!tn_limit_length(strlen(value), field == TFDSNAME_FIELD_TEXT ? "template" : "path", error))
        return false;
    if (field == TFDSNAME_FIELD_DIR)
        return true;
    const char *end = tn_skip(value, TN_PRINTABLE);
    if (*end)
        return tn_fail_character(error, value, (size_t)(end - value), nouns[field]);
    if (!*value)
        return tn_fail(error, TFDSNAME_ERROR_SYNTAX, "%s can't be empty", nouns[field]);
    return field != TFDSNAME_FIELD_SPLIT || has_letter_or_digit(value) ||
           tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, value, 0, "a split needs a letter or digit");
}

tfdsname_template *tn_template_new(const char *const *fields, tfdsname_error **error)
{
    g_autoptr(tfdsname_template) tmpl = g_new0(tfdsname_template, 1);
    for (int field = 0; field <= TFDSNAME_FIELD_TEXT; field++) {
        const char *value = fields[field];
        if (field >= TFDSNAME_FIELD_DIR && (!value || !*value))
            value = field == TFDSNAME_FIELD_TEXT ? TFDSNAME_DEFAULT_TEMPLATE : NULL;
        if (value && !validate_field(field, value, error))
            return NULL;
        tmpl->fields[field] =
            value && field == TFDSNAME_FIELD_DIR ? tn_path_clean(value) : g_strdup(value);
    }
    const char *dir = tmpl->fields[TFDSNAME_FIELD_DIR];
    tmpl->prefix = tn_path_join(dir ? dir : "", "");
    return split_pieces(tmpl, error) && validate_components(tmpl, error) ? g_steal_pointer(&tmpl)
                                                                         : NULL;
}

tfdsname_template *tn_template_copy(const tfdsname_template *tmpl)
{
    return tn_template_new((const char *const *)tmpl->fields, NULL);
}

tfdsname_template *tfdsname_template_parse(const char *text, tfdsname_error **error)
{
    const char *fields[TFDSNAME_FIELD_TEXT + 1] = {[TFDSNAME_FIELD_TEXT] = text};
    return tn_template_new(fields, error);
}

tfdsname_template *tfdsname_template_with(const tfdsname_template *tmpl, tfdsname_field field,
                                          const char *value, tfdsname_error **error)
{
    if ((unsigned)field > TFDSNAME_FIELD_TEXT) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "a template has no such field");
        return NULL;
    }
    const char *fields[TFDSNAME_FIELD_TEXT + 1];
    memcpy(fields, tmpl->fields, sizeof fields);
    fields[field] = value;
    return tn_template_new(fields, error);
}

void tfdsname_template_free(tfdsname_template *tmpl)
{
    if (!tmpl)
        return;
    for (int field = 0; field <= TFDSNAME_FIELD_TEXT; field++)
        g_free(tmpl->fields[field]);
    g_free(tmpl->prefix);
    g_free(tmpl->pieces);
    g_free(tmpl);
}

const char *tfdsname_template_get(const tfdsname_template *tmpl, tfdsname_field field)
{
    return (unsigned)field <= TFDSNAME_FIELD_TEXT ? tmpl->fields[field] : NULL;
}

size_t tn_template_uses(const tfdsname_template *tmpl, tn_variable variable)
{
    size_t count = 0;
    for (size_t i = 0; i < tmpl->piece_count; i++)
        count += tmpl->pieces[i].variable == variable;
    return count;
}

bool tn_template_require(const tfdsname_template *tmpl, tn_variable variable,
                         tfdsname_error **error)
{
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        const tn_piece *piece = &tmpl->pieces[i];
        if (piece->variable == variable && !piece->text)
            return tn_fail_at(error, TFDSNAME_ERROR_UNSET, text, piece->offset,
                              "%.*s} has no value", (int)strcspn(text + piece->offset, "}"),
                              text + piece->offset);
    }
    return true;
}

bool tn_template_require_values(const tfdsname_template *tmpl, tfdsname_error **error)
{
    for (tn_variable variable = 0; variable < TN_VAR_INDEX; variable++) {
        if (!tmpl->fields[variable] && !tn_template_require(tmpl, variable, error))
            return false;
    }
    return true;
}
