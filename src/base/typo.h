/* Guessing the word that was meant. The command compiles against this too. */
#ifndef TN_BASE_TYPO_H
#define TN_BASE_TYPO_H

/* How far a typo is from a word, ignoring ASCII case, or G_MAXUINT if it is no typo of it. */
unsigned tn_typo_distance(const char *typed, const char *word);

/* The closest of `words`, up to a NULL, that `typed` may be a typo of; or NULL. */
const char *tn_closest(const char *typed, const char *const *words);

#endif
