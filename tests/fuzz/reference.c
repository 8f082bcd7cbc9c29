/* Input: a reference. */
#include "support.h"

static char *printed(const tfdsname_reference *reference)
{
    size_t length = tfdsname_reference_format(reference, TFDSNAME_REFERENCE_KWARGS, NULL, 0);
    char *text = g_malloc(length + 1);
    REQUIRE(tfdsname_reference_format(reference, TFDSNAME_REFERENCE_KWARGS, text, length + 1) ==
            length);
    REQUIRE(strlen(text) == length);
    return text;
}

static void require_stable(const tfdsname_reference *reference)
{
    g_autofree char *text = printed(reference);
    /* As in Python, U+0130 lowers to i and a combining dot, which is no name. Snake case can also
     * take a name past the limit. */
    if (strstr(text, "i\xcc\x87") || strlen(text) > TFDSNAME_TEXT_MAX)
        return;
    g_autoptr(tfdsname_reference) again = tfdsname_reference_parse(text, NULL);
    REQUIRE(again && tfdsname_reference_compare(reference, again) == 0);
    g_autofree char *text_again = printed(again);
    REQUIRE_EQUAL(text, text_again);
    for (tfdsname_part part = TFDSNAME_PART_NAMESPACE; part <= TFDSNAME_PART_VERSION; part++)
        REQUIRE_EQUAL(tfdsname_reference_get(reference, part), tfdsname_reference_get(again, part));
    for (size_t i = 0; i < tfdsname_reference_kwarg_count(reference); i++)
        REQUIRE(tfdsname_reference_kwarg_value(reference, i, NULL, NULL) ==
                tfdsname_reference_kwarg_value(again, i, NULL, NULL));
}

static void try_as_part(const char *text)
{
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_reference) base = tfdsname_reference_parse("n:d/c:1.2.3/k=v", NULL);
    for (tfdsname_part part = TFDSNAME_PART_NAMESPACE; part <= TFDSNAME_PART_VERSION; part++) {
        g_autoptr(tfdsname_reference) edited = tfdsname_reference_with(base, part, text, &error);
        if (succeeded(edited, &error))
            require_stable(edited);
    }
    g_autoptr(tfdsname_reference) edited = tfdsname_reference_with_kwarg(base, "k", text, &error);
    if (succeeded(edited, &error))
        require_stable(edited);
    g_autofree char *snake = tfdsname_name_to_snake(text, &error);
    if (succeeded(snake, &error) && *snake)
        require_printable(snake);
    g_autofree char *camel = tfdsname_name_to_camel(text, &error);
    if (succeeded(camel, &error) && *camel)
        require_printable(camel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fields_of(data, size, 1);
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_reference) reference = tfdsname_reference_parse(fields[0], &error);
    g_autofree char *quoted = correction(error);
    if (succeeded(reference, &error))
        require_stable(reference);
    if (quoted) {
        g_autofree char *fixed = g_shell_unquote(quoted, NULL);
        REQUIRE(fixed);
        g_autoptr(tfdsname_reference) meant = tfdsname_reference_parse(fixed, NULL);
        REQUIRE(meant);
    }
    try_as_part(fields[0]);
    return 0;
}
