#include "base/typo.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { TYPO_MAX = 64 };

/* Edits, where swapping two neighbours counts as one. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[TYPO_MAX + 1][TYPO_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + (size_t)(a[i - 1] != b[j - 1]);
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1U);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

unsigned tn_typo_distance(const char *typed, const char *word)
{
    g_autofree char *a = g_ascii_strdown(typed, -1);
    g_autofree char *b = g_ascii_strdown(word, -1);
    size_t a_length = MIN(strlen(a), TYPO_MAX);
    size_t b_length = MIN(strlen(b), TYPO_MAX);
    size_t shared = 0;
    while (a[shared] && a[shared] == b[shared])
        shared++;
    unsigned distance = edit_distance(a, a_length, b, b_length);
    /* A long shared start covers "val" for "validation" and "imagenet_1k" for "imagenet2012". */
    bool alike = distance <= (MIN(a_length, b_length) + 1) / 3 || shared >= 6 ||
                 (shared >= 2 && shared == a_length) || (shared >= 3 && shared == b_length);
    return alike ? distance : G_MAXUINT;
}

const char *tn_closest(const char *typed, const char *const *words)
{
    const char *closest = NULL;
    for (unsigned least = G_MAXUINT; *words; words++) {
        unsigned distance = tn_typo_distance(typed, *words);
        closest = distance < least ? *words : closest;
        least = MIN(least, distance);
    }
    return closest;
}
