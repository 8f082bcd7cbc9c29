#include "lookup/namespaces.h"

#include <tfdsname/name.h>

#include "base/error.h"
#include "base/text.h"
#include "base/typo.h"
#include "caches/caches.h"
#include "name/grammar.h"

#define VARIABLE "TFDSNAME_NAMESPACES"

/* A reference's namespace is put in snake case, so a definition's is too. */
static bool define(GPtrArray *pairs, const char *name, const char *place, tfdsname_error **error)
{
    if (!tn_part_validate(name, TFDSNAME_PART_NAMESPACE, NULL))
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "'%s' can't be the name of a namespace, as no reference could hold it",
                       name);
    if (!*place)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "the place of the namespace '%s' can't be empty", name);
    char *snake = tfdsname_name_to_snake(name, error);
    if (!snake)
        return false;
    g_ptr_array_add(pairs, snake);
    g_ptr_array_add(pairs, g_strdup(place));
    return true;
}

static bool define_from_variable(GPtrArray *pairs, tfdsname_error **error)
{
    const char *variable = g_getenv(VARIABLE);
    g_auto(GStrv) items = g_strsplit(variable ? variable : "", ",", -1);
    for (char **item = items; *item; item++) {
        char *equals = strchr(g_strstrip(*item), '=');
        if (!**item)
            continue;
        if (!equals)
            return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                           VARIABLE " holds pairs NAME=DIR, separated by commas, and not '%s'",
                           *item);
        *equals = '\0';
        if (!define(pairs, *item, equals + 1, error))
            return error && tn_reword(error, TFDSNAME_ERROR_ARGUMENT, VARIABLE ": %p",
                                      tn_message_of(*error));
    }
    return true;
}

/* Name, place, name, place... Of two with one name, the later counts. */
static GPtrArray *definitions(const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(GPtrArray) pairs = tn_texts_new();
    if (!define_from_variable(pairs, error))
        return NULL;
    const GPtrArray *given = options->namespaces;
    for (guint i = 0; given && i < given->len; i += 2) {
        if (!define(pairs, given->pdata[i], given->pdata[i + 1], error))
            return NULL;
    }
    return g_steal_pointer(&pairs);
}

bool tn_namespace_place(const tfdsname_options *options, const char *name, char **place,
                        tfdsname_error **error)
{
    g_autoptr(GPtrArray) pairs = definitions(options, error);
    const char *last = NULL;
    for (guint i = 0; pairs && i < pairs->len; i += 2)
        last = tn_equal(pairs->pdata[i], name) ? pairs->pdata[i + 1] : last;
    *place = g_strdup(last);
    return pairs;
}

bool tn_fail_undefined_namespace(const tfdsname_options *options, const char *name,
                                 tfdsname_error **error)
{
    g_autoptr(GPtrArray) pairs = definitions(options, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; pairs && i < pairs->len; i += 2)
        g_ptr_array_add(names, pairs->pdata[i]);
    for (size_t i = 0; tn_cache_namespace(i); i++)
        g_ptr_array_add(names, (char *)tn_cache_namespace(i));
    g_ptr_array_add(names, NULL);
    const char *near = tn_closest(name, (const char *const *)names->pdata);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the namespace '%s' is not defined", name);
    if (near)
        return tn_hint(error, "did you mean %s? Or define it with {namespace %s}", near, name);
    return tn_hint(error, "define it with {namespace %s}, or in " VARIABLE, name);
}
