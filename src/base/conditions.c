#include "base/conditions.h"

#include "base/error.h"
#include "base/text.h"

/* One that starts with another comes before it. */
static const struct {
    const char *text;
    unsigned passing;
} operators[] = {{"!=", TN_LESS | TN_GREATER},
                 {"<=", TN_LESS | TN_EQUAL},
                 {">=", TN_GREATER | TN_EQUAL},
                 {"<", TN_LESS},
                 {">", TN_GREATER},
                 {"=", TN_EQUAL}};

static void condition_free(void *data)
{
    tn_condition *condition = data;
    g_free(condition->text);
    g_string_free(condition->key, true);
    g_string_free(condition->value, true);
    g_free(condition);
}

GPtrArray *tn_conditions_new(void)
{
    return g_ptr_array_new_with_free_func(condition_free);
}

GString *tn_percent_decode(const char *text, size_t length)
{
    GString *decoded = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        if (byte == '%' && i + 2 < length && g_ascii_isxdigit(text[i + 1]) &&
            g_ascii_isxdigit(text[i + 2])) {
            byte =
                (char)(g_ascii_xdigit_value(text[i + 1]) * 16 + g_ascii_xdigit_value(text[i + 2]));
            i += 2;
        }
        g_string_append_c(decoded, byte);
    }
    return decoded;
}

/* Takes over `text`. */
static tn_condition *condition_new(char *text, size_t key_length, size_t value_start,
                                   unsigned passing)
{
    tn_condition *condition = g_new(tn_condition, 1);
    condition->text = text;
    condition->key = tn_percent_decode(text, key_length);
    condition->value = tn_percent_decode(text + value_start, strlen(text + value_start));
    condition->passing = passing;
    return condition;
}

static tn_condition *fail_syntax(const char *text, size_t offset, const char *why,
                                 tfdsname_error **error)
{
    tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, text, offset, "%s", why);
    tn_hint(error, "a condition is KEY=VALUE, or has !=, <, <=, > or >= in place of =; write a "
                   "space or = at the start of a value as %%20 or %%3D");
    return NULL;
}

tn_condition *tn_condition_parse(const char *text, tfdsname_error **error)
{
    if (!tn_limit_length(strlen(text), "condition", error))
        return NULL;
    size_t key_length = strcspn(text, "=!<>/");
    if (!key_length)
        return fail_syntax(text, 0, "a condition starts with a partition's key", error);
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!g_str_has_prefix(text + key_length, operators[i].text))
            continue;
        size_t start = key_length + strlen(operators[i].text);
        if (!text[start])
            return fail_syntax(text, start, "a condition needs a value", error);
        /* Taken bytewise, day==9, day<>9 and "day> 9" would select other files than are meant. */
        if (strchr("=<> ", text[start]) || text[key_length - 1] == ' ')
            return fail_syntax(text, text[key_length - 1] == ' ' ? key_length - 1 : start,
                               "a condition has one operator, without spaces around it", error);
        return condition_new(g_strdup(text), key_length, start, operators[i].passing);
    }
    return fail_syntax(text, key_length, "a condition needs an operator after its key", error);
}

tn_condition *tn_condition_equal(const char *key, const char *value)
{
    char *text = *value && strchr("=<> ", *value)
                     ? g_strdup_printf("%s=%%%02X%s", key, (unsigned)*value, value + 1)
                     : g_strconcat(key, "=", value, NULL);
    return condition_new(text, strlen(key), strlen(key) + 1, TN_EQUAL);
}

tn_condition *tn_condition_copy(const tn_condition *condition)
{
    tn_condition *copy = g_new(tn_condition, 1);
    *copy = (tn_condition){g_strdup(condition->text),
                           g_string_new_len(condition->key->str, (gssize)condition->key->len),
                           g_string_new_len(condition->value->str, (gssize)condition->value->len),
                           condition->passing};
    return copy;
}

/* The number sign * 0.DIGITS * 10^exponent. Its digits start with no 0, and may hold the point. */
typedef struct {
    int sign;
    const char *digits, *end;
    int64_t exponent;
} decimal;

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && g_ascii_isdigit(*at))
        at++;
    return at;
}

static int read_sign(const char **at, const char *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-' ? -1 : 1;
}

/* No double has over three digits there, so a hash such as 12e45678 is not a number. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if (g_ascii_tolower(*at++) != 'e')
        return false;
    int sign = read_sign(&at, end);
    if (at == end || end - at > 3 || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = *exponent * 10 + (int64_t)sign * (*at - '0');
    return true;
}

static bool read_decimal(const char *at, const char *end, decimal *number)
{
    number->sign = read_sign(&at, end);
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    number->end = has_point ? skip_digits(point + 1, end) : point;
    if (number->end - at == has_point || !read_exponent(number->end, end, &number->exponent))
        return false;
    while (at < number->end && (*at == '0' || *at == '.'))
        at++;
    number->digits = at;
    number->exponent += point - at + (at > point);
    number->sign = at < number->end ? number->sign : 0;
    return true;
}

static int next_digit(decimal *number)
{
    number->digits += number->digits < number->end && *number->digits == '.';
    return number->digits < number->end ? *number->digits++ : '0';
}

static int compare_decimals(decimal a, decimal b)
{
    if (a.sign != b.sign || !a.sign)
        return a.sign - b.sign;
    if (a.exponent != b.exponent)
        return a.exponent < b.exponent ? -a.sign : a.sign;
    int order = 0;
    while (!order && (a.digits < a.end || b.digits < b.end))
        order = next_digit(&a) - next_digit(&b);
    return order * a.sign;
}

static int compare(const char *value, size_t length, const GString *wanted)
{
    decimal a, b;
    if (read_decimal(wanted->str, wanted->str + wanted->len, &b) &&
        read_decimal(value, value + length, &a))
        return compare_decimals(a, b);
    int order = memcmp(value, wanted->str, MIN(length, wanted->len));
    return order ? order : (length > wanted->len) - (length < wanted->len);
}

bool tn_condition_holds(const tn_condition *condition, const char *value, size_t length)
{
    int order = compare(value, length, condition->value);
    unsigned unequal = order < 0 ? TN_LESS : TN_GREATER;
    return condition->passing & (order ? unequal : TN_EQUAL);
}

static bool decodes_to(const char *text, size_t length, const GString *wanted)
{
    g_autoptr(GString) decoded = memchr(text, '%', length) ? tn_percent_decode(text, length) : NULL;
    return decoded ? g_string_equal(decoded, wanted)
                   : length == wanted->len && !memcmp(text, wanted->str, length);
}

static tn_test_result test_dir(const tn_condition *condition, const char *name, const char *end)
{
    const char *equals = memchr(name, '=', (size_t)(end - name));
    if (!equals || !decodes_to(name, (size_t)(equals - name), condition->key))
        return TN_NO_SUCH_KEY;
    g_autoptr(GString) value = tn_percent_decode(equals + 1, (size_t)(end - equals - 1));
    return value->len && !tn_equal(value->str, TN_NULL_PARTITION) &&
                   tn_condition_holds(condition, value->str, value->len)
               ? TN_PASSES
               : TN_FAILS;
}

tn_test_result tn_condition_test(const tn_condition *condition, const char *path)
{
    tn_test_result result = TN_NO_SUCH_KEY;
    for (const char *end; result != TN_FAILS && (end = strchr(path, '/')); path = end + 1) {
        tn_test_result own = test_dir(condition, path, end);
        result = own == TN_NO_SUCH_KEY ? result : own;
    }
    return result;
}

bool tn_conditions_pass(const GPtrArray *conditions, const char *path)
{
    for (guint i = 0; i < conditions->len; i++) {
        if (tn_condition_test(conditions->pdata[i], path) != TN_PASSES)
            return false;
    }
    return true;
}

bool tn_conditions_exclude(const GPtrArray *conditions, const char *path)
{
    for (guint i = 0; conditions && i < conditions->len; i++) {
        if (tn_condition_test(conditions->pdata[i], path) == TN_FAILS)
            return true;
    }
    return false;
}

bool tn_conditions_exclude_dir(const GPtrArray *conditions, const char *name)
{
    for (guint i = 0; conditions && i < conditions->len; i++) {
        if (test_dir(conditions->pdata[i], name, name + strlen(name)) == TN_FAILS)
            return true;
    }
    return false;
}

GPtrArray *tn_partition_keys(const char *path)
{
    GPtrArray *keys = tn_texts_new();
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (equals)
            g_ptr_array_add(keys,
                            g_string_free(tn_percent_decode(path, (size_t)(equals - path)), false));
    }
    return keys;
}

char *tn_conditions_text(const GPtrArray *conditions)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < conditions->len; i++)
        g_string_append_printf(text, "%s%s", i ? " and " : "",
                               ((const tn_condition *)conditions->pdata[i])->text);
    return g_string_free(text, false);
}
