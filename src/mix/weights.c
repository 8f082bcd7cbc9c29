#include "mix/weights.h"

#include "base/error.h"
#include "base/number.h"

/* With nine places more, that many digits fit in 128 bits. */
enum { MOST_DIGITS = 29, PLACES = 9 };

bool tn_read_weight(const tn_json *value, const char *what, tn_wide *weight, tfdsname_error **error)
{
    double real = tn_json_is(value, TN_JSON_NUMBER) ? g_ascii_strtod(value->text, NULL) : -1;
    if (!(real >= 0 && real < 1e29))
        return tn_json_fail(what, "a number from 0 up to 10^29", value, error);
    char digits[MOST_DIGITS + PLACES + 8];
    if (*tn_skip_digits(value->text))
        g_ascii_formatd(digits, sizeof digits, "%.9f", real);
    else
        g_snprintf(digits, sizeof digits, "%s.000000000", value->text);
    *weight = 0;
    for (const char *at = digits; *at; at++) {
        if (tn_is_digit(*at))
            *weight = *weight * 10 + (unsigned)(*at - '0');
    }
    /* Below the smallest double, only the text shows that it is not 0. */
    if (*weight || strcspn(value->text, "123456789") >= strcspn(value->text, "eE"))
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is %.60s, which is 0 when rounded to nine places",
            what, value->text);
    return tn_hint(error, "only the ratio counts, so multiply all the weights");
}

tn_wide tn_gcd(tn_wide a, tn_wide b)
{
    while (b) {
        tn_wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

bool tn_scale_weights(tn_phase *phase, const tn_wide *weights, size_t count, const char *what,
                      tfdsname_error **error)
{
    tn_wide divisor = 0;
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        divisor = tn_gcd(divisor, weights[i]);
        used += weights[i] > 0;
    }
    if (!divisor)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s are all 0", what);
    phase->weights = g_new(tn_weight, used);
    tn_wide sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!weights[i])
            continue;
        if ((sum += weights[i] / divisor) > INT64_MAX) {
            tn_fail(error, TFDSNAME_ERROR_LIMIT,
                    "as whole numbers, %s add up to over the limit of 2^63 - 1", what);
            return tn_hint(error, "give them with fewer digits");
        }
        phase->weights[phase->count++] = (tn_weight){i, (uint64_t)(weights[i] / divisor)};
    }
    return true;
}
