#include "name/reference.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "name/case.h"
#include "name/grammar.h"
#include "name/repair.h"
#include "name/version.h"

typedef struct {
    const char *key;
    const char *text;
} kwarg;

/* One allocation: this, the kwargs, then the strings. */
struct tfdsname_reference {
    const char *parts[TN_PART_COUNT];
    size_t kwarg_count;
    kwarg kwargs[];
};

/* Adds a pair, or gives an earlier one with the same key this value. */
static inline void keep_kwarg(kwarg *kwargs, size_t *count, kwarg pair)
{
    size_t i = 0;
    while (i < *count && (*kwargs[i].key != *pair.key || strcmp(kwargs[i].key, pair.key) != 0))
        i++;
    kwargs[i] = pair;
    *count += i == *count;
}

tfdsname_reference *tfdsname_reference_parse(const char *text, tfdsname_error **error)
{
    tn_reference_syntax syntax;
    if (!tn_reference_scan(text, &syntax, error)) {
        tn_reference_hint(text, error);
        return NULL;
    }

    /* Parts point into a copy of the text. The namespace and name follow it, in snake case. */
    size_t length = syntax.length;
    size_t names =
        syntax.parts[TFDSNAME_PART_NAMESPACE].length + syntax.parts[TFDSNAME_PART_NAME].length;
    size_t head = sizeof(tfdsname_reference) + syntax.kwarg_count * sizeof(kwarg);
    tfdsname_reference *reference = g_malloc(head + length + 1 + names * TN_SNAKE_GROWTH + 2);
    char *copy = memcpy((char *)reference + head, text, length + 1);
    char *spare = copy + length + 1;
    size_t count = 0;
    for (size_t i = 0; i < syntax.kwarg_count; i++) {
        tn_kwarg_offsets at = syntax.kwargs[i];
        copy[at.equals] = copy[at.end] = '\0';
        keep_kwarg(reference->kwargs, &count, (kwarg){copy + at.key, copy + at.equals + 1});
    }
    reference->kwarg_count = count;
    for (int part = 0; part < TN_PART_COUNT; part++) {
        tn_span span = syntax.parts[part];
        char *start = span.start ? copy + (span.start - text) : NULL;
        if (start)
            start[span.length] = '\0';
        if (start && part <= TFDSNAME_PART_NAME) {
            start = spare;
            spare = tn_snake_write(span.start, span.length, spare);
            *spare++ = '\0';
        }
        reference->parts[part] = start;
    }
    return reference;
}

void tfdsname_reference_free(tfdsname_reference *reference)
{
    g_free(reference);
}

const char *tfdsname_reference_get(const tfdsname_reference *reference, tfdsname_part part)
{
    return (unsigned)part < TN_PART_COUNT ? reference->parts[part] : NULL;
}

static void put_after(tn_buffer *out, const char *separator, const char *text)
{
    if (text) {
        tn_put(out, separator, *separator != '\0');
        tn_put(out, text, strlen(text));
    }
}

size_t tfdsname_reference_format(const tfdsname_reference *reference, unsigned flags, char *buffer,
                                 size_t size)
{
    tn_buffer out = {buffer, size, 0};
    const char *const *parts = reference->parts;
    put_after(&out, "", parts[TFDSNAME_PART_NAMESPACE]);
    put_after(&out, parts[TFDSNAME_PART_NAMESPACE] ? ":" : "", parts[TFDSNAME_PART_NAME]);
    put_after(&out, "/", parts[TFDSNAME_PART_CONFIG]);
    if (!(flags & TFDSNAME_REFERENCE_NO_VERSION))
        put_after(&out, ":", parts[TFDSNAME_PART_VERSION]);
    for (size_t i = 0; flags & TFDSNAME_REFERENCE_KWARGS && i < reference->kwarg_count; i++) {
        put_after(&out, i ? "," : "/", reference->kwargs[i].key);
        put_after(&out, "=", reference->kwargs[i].text);
    }
    return tn_finish(&out);
}

char *tn_reference_text(const char *name, const char *config, const char *version)
{
    return g_strconcat(name, config ? "/" : "", config ? config : "", version ? ":" : NULL, version,
                       NULL);
}

/* A copy that borrows the strings, with room for one more kwarg. */
static tfdsname_reference *draft_of(const tfdsname_reference *reference)
{
    size_t size = sizeof *reference + reference->kwarg_count * sizeof(kwarg);
    return memcpy(g_malloc(size + sizeof(kwarg)), reference, size);
}

static tfdsname_reference *publish(const tfdsname_reference *draft, tfdsname_error **error)
{
    char text[TFDSNAME_TEXT_MAX + 1];
    size_t length = tfdsname_reference_format(draft, TFDSNAME_REFERENCE_KWARGS, text, sizeof text);
    return tn_limit_length(length, "reference", error) ? tfdsname_reference_parse(text, error)
                                                       : NULL;
}

tfdsname_reference *tfdsname_reference_with(const tfdsname_reference *reference, tfdsname_part part,
                                            const char *value, tfdsname_error **error)
{
    if ((unsigned)part >= TN_PART_COUNT || (part == TFDSNAME_PART_NAME && !value)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "%s",
                part == TFDSNAME_PART_NAME ? "a reference needs a name" : "there is no such part");
        return NULL;
    }
    if (value && !tn_part_validate(value, part, error))
        return NULL;
    g_autofree tfdsname_reference *draft = draft_of(reference);
    draft->parts[part] = value;
    return publish(draft, error);
}

static bool validate_kwarg_text(const char *text, tn_class class, const char *noun,
                                tfdsname_error **error)
{
    if (!*text)
        return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, 0, "%s can't be empty", noun);
    const char *end = tn_skip(text, class);
    return !*end || tn_fail_character(error, text, (size_t)(end - text), noun);
}

tfdsname_reference *tfdsname_reference_with_kwarg(const tfdsname_reference *reference,
                                                  const char *key, const char *value,
                                                  tfdsname_error **error)
{
    int part = tn_part_of_key(key, strlen(key));
    if (part >= 0)
        return tfdsname_reference_with(reference, part, value, error);
    if (!validate_kwarg_text(key, TN_WORD, "a key", error) ||
        (value && !validate_kwarg_text(value, TN_VALUE, "a value", error)))
        return NULL;
    g_autofree tfdsname_reference *draft = draft_of(reference);
    draft->kwarg_count = 0;
    for (size_t i = 0; i < reference->kwarg_count; i++) {
        if (value || !tn_equal(reference->kwargs[i].key, key))
            draft->kwargs[draft->kwarg_count++] = reference->kwargs[i];
    }
    if (value)
        keep_kwarg(draft->kwargs, &draft->kwarg_count, (kwarg){key, value});
    return publish(draft, error);
}

int tfdsname_reference_compare(const tfdsname_reference *a, const tfdsname_reference *b)
{
    static const tfdsname_part texts[] = {TFDSNAME_PART_NAME, TFDSNAME_PART_NAMESPACE,
                                          TFDSNAME_PART_CONFIG};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        int order = g_strcmp0(a->parts[texts[i]], b->parts[texts[i]]);
        if (order)
            return order;
    }
    const char *first = a->parts[TFDSNAME_PART_VERSION];
    const char *second = b->parts[TFDSNAME_PART_VERSION];
    return first && second ? tfdsname_version_compare(first, second) : g_strcmp0(first, second);
}

size_t tfdsname_reference_kwarg_count(const tfdsname_reference *reference)
{
    return reference->kwarg_count;
}

const char *tfdsname_reference_kwarg_key(const tfdsname_reference *reference, size_t i)
{
    return i < reference->kwarg_count ? reference->kwargs[i].key : NULL;
}

const char *tfdsname_reference_kwarg_text(const tfdsname_reference *reference, size_t i)
{
    return i < reference->kwarg_count ? reference->kwargs[i].text : NULL;
}

char *tfdsname_reference_dir(const tfdsname_reference *reference, const char *data_dir,
                             tfdsname_error **error)
{
    const char *name = reference->parts[TFDSNAME_PART_NAME];
    const char *config = reference->parts[TFDSNAME_PART_CONFIG];
    const char *version = reference->parts[TFDSNAME_PART_VERSION];
    if (!version || !tn_version_is_exact(version)) {
        g_autofree char *text = tn_reference_text(name, config, version);
        tn_fail(error, TFDSNAME_ERROR_UNSET,
                "the directory of %s can't be computed without an exact version", text);
        return NULL;
    }
    g_autofree char *base = tn_path_clean(data_dir);
    g_autofree char *leaf = tn_version_dir_name(version);
    g_autofree char *relative = g_build_path("/", name, config ? config : "", leaf, NULL);
    g_autofree char *dir = tn_path_join(base, relative);
    return tn_limit_length(strlen(dir), "path", error) ? g_steal_pointer(&dir) : NULL;
}
