/* The types that a token may have. */
#ifndef TN_BASE_DTYPE_H
#define TN_BASE_DTYPE_H

typedef struct {
    const char *name; /* NumPy's */
    const char *code; /* as in its headers, without the byte order */
    unsigned size;
    char letter; /* of Python's struct module */
} tn_dtype;

/* By its name or its code; or NULL. */
const tn_dtype *tn_dtype_named(const char *name);

/* All the names, with commas between. */
char *tn_dtype_names(void);

#endif
