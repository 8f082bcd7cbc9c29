/* Making a template, and giving its variables values. */
#include "template/template.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/typo.h"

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

static tn_user_variable *user_variable(tfdsname_template *tmpl, const char *name)
{
    for (unsigned i = 0; i < tmpl->user_count; i++) {
        if (tn_equal(name, tmpl->user[i].name))
            return &tmpl->user[i];
    }
    return NULL;
}

static void give_values(tfdsname_template *tmpl, const tfdsname_template *model)
{
    for (unsigned i = 0; i < model->user_count; i++) {
        tn_user_variable *same = user_variable(tmpl, model->user[i].name);
        if (same)
            same->value = g_strdup(model->user[i].value);
    }
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        tn_piece *piece = &tmpl->pieces[i];
        if (piece->variable == TN_LITERAL || tn_is_number(piece->variable))
            continue;
        piece->text = piece->variable >= TN_VAR_USER
                          ? tmpl->user[piece->variable - TN_VAR_USER].value
                          : tmpl->fields[piece->variable];
        piece->length = piece->text ? strlen(piece->text) : 0;
    }
}

tfdsname_template *tn_template_like(const tfdsname_template *model, tfdsname_error **error)
{
    g_autoptr(tfdsname_template) tmpl = g_new0(tfdsname_template, 1);
    tmpl->start = model->start;
    tmpl->is_for_tfds = model->is_for_tfds;
    for (int field = 0; field <= TFDSNAME_FIELD_TEXT; field++) {
        const char *value = model->fields[field];
        if (field >= TFDSNAME_FIELD_DIR && (!value || !*value))
            value = field == TFDSNAME_FIELD_TEXT ? TFDSNAME_DEFAULT_TEMPLATE : NULL;
        if (value && !validate_field(field, value, error))
            return NULL;
        tmpl->fields[field] =
            value && field == TFDSNAME_FIELD_DIR ? tn_path_clean(value) : g_strdup(value);
    }
    const char *dir = tmpl->fields[TFDSNAME_FIELD_DIR];
    tmpl->prefix = tn_path_join(dir ? dir : "", "");
    if (!tn_template_split(tmpl, error))
        return NULL;
    give_values(tmpl, model);
    return validate_components(tmpl, error) ? g_steal_pointer(&tmpl) : NULL;
}

tfdsname_template *tn_template_new(const char *const *fields, tfdsname_error **error)
{
    tfdsname_template model = {.is_for_tfds = true};
    memcpy(model.fields, fields, sizeof model.fields);
    return tn_template_like(&model, error);
}

tfdsname_template *tn_template_copy(const tfdsname_template *tmpl)
{
    return tn_template_like(tmpl, NULL);
}

tfdsname_template *tfdsname_template_parse(const char *text, tfdsname_error **error)
{
    return tn_template_like(&(tfdsname_template){.fields[TFDSNAME_FIELD_TEXT] = (char *)text},
                            error);
}

tfdsname_template *tfdsname_template_parse_tfds(const char *text, tfdsname_error **error)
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
    tfdsname_template model = *tmpl;
    model.fields[field] = (char *)value;
    return tn_template_like(&model, error);
}

tfdsname_template *tfdsname_template_with_start(const tfdsname_template *tmpl, uint64_t start,
                                                tfdsname_error **error)
{
    if (start > TN_MAX_PATHS) {
        tn_fail(error, TFDSNAME_ERROR_LIMIT, "the first number is over the limit of 10^9");
        return NULL;
    }
    if (start && tmpl->is_for_tfds) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "TFDS numbers its shards from 0");
        return NULL;
    }
    tfdsname_template model = *tmpl;
    model.start = start;
    return tn_template_like(&model, error);
}

static bool fail_no_variable(const tfdsname_template *tmpl, const char *name,
                             tfdsname_error **error)
{
    const char *names[TN_MAX_USER_VARIABLES + 1] = {NULL};
    for (unsigned i = 0; i < tmpl->user_count; i++)
        names[i] = tmpl->user[i].name;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "the template '%s' has no variable '%s' of your own",
            tmpl->fields[TFDSNAME_FIELD_TEXT], name);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    return *all ? tn_hint(error, "it has %s", all)
                : tn_hint(error, "those are written in lower case, between braces");
}

static bool validate_value(const char *name, const char *value, tfdsname_error **error)
{
    if (!tn_limit_length(strlen(value), "path", error))
        return false;
    const char *fault = !*value                             ? "is empty"
                        : strchr(value, '/')                ? "holds a slash"
                        : !g_utf8_validate(value, -1, NULL) ? "is not UTF-8"
                                                            : NULL;
    return !fault || tn_fail(error, TFDSNAME_ERROR_SYNTAX, "the value of {%s} %s", name, fault);
}

tfdsname_template *tfdsname_template_with_variable(const tfdsname_template *tmpl, const char *name,
                                                   const char *value, tfdsname_error **error)
{
    tfdsname_template model = *tmpl;
    tn_user_variable *variable = user_variable(&model, name);
    if (!variable) {
        fail_no_variable(tmpl, name, error);
        return NULL;
    }
    variable->value = (char *)value;
    return !value || validate_value(name, value, error) ? tn_template_like(&model, error) : NULL;
}

void tfdsname_template_free(tfdsname_template *tmpl)
{
    if (!tmpl)
        return;
    for (int field = 0; field <= TFDSNAME_FIELD_TEXT; field++)
        g_free(tmpl->fields[field]);
    for (unsigned i = 0; i < tmpl->user_count; i++) {
        g_free(tmpl->user[i].name);
        g_free(tmpl->user[i].value);
    }
    g_free(tmpl->prefix);
    g_free(tmpl->pieces);
    g_free(tmpl);
}

const char *tfdsname_template_get(const tfdsname_template *tmpl, tfdsname_field field)
{
    return (unsigned)field <= TFDSNAME_FIELD_TEXT ? tmpl->fields[field] : NULL;
}

uint64_t tfdsname_template_start(const tfdsname_template *tmpl)
{
    return tmpl->start;
}

const char *tfdsname_template_variable(const tfdsname_template *tmpl, size_t i, const char **value)
{
    if (value)
        *value = i < tmpl->user_count ? tmpl->user[i].value : NULL;
    return i < tmpl->user_count ? tmpl->user[i].name : NULL;
}

const tn_piece *tn_template_find(const tfdsname_template *tmpl, tn_variable variable)
{
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        if (tmpl->pieces[i].variable == variable)
            return &tmpl->pieces[i];
    }
    return NULL;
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
    const tn_piece *piece = tn_template_find(tmpl, variable);
    return !piece || piece->text ||
           tn_fail_at(error, TFDSNAME_ERROR_UNSET, text, piece->offset, "%.*s} has no value",
                      (int)strcspn(text + piece->offset, "}"), text + piece->offset);
}

bool tn_template_require_values(const tfdsname_template *tmpl, tfdsname_error **error)
{
    for (tn_variable variable = 0; variable < TN_VAR_USER + tmpl->user_count; variable++) {
        if (!tn_is_number(variable) && !tn_template_require(tmpl, variable, error))
            return false;
    }
    return true;
}
