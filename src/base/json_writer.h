/* Writing indented JSON. yajl's own functions open and close lists and objects. */
#ifndef TN_BASE_JSON_WRITER_H
#define TN_BASE_JSON_WRITER_H

#include <yajl/yajl_gen.h>

#include "base/json.h"

yajl_gen tn_json_writer_new(void);

/* A key or a string; or null for NULL. */
void tn_json_write_text(yajl_gen writer, const char *text);

/* Frees the writer. The text ends in a newline, with a NUL after that. */
GBytes *tn_json_written(yajl_gen writer);

/* A whole tree, whose numbers keep their spelling and whose strings their lone surrogates. Fails
 * with LIMIT past the size of a metadata file. `name` is for messages. */
GBytes *tn_json_bytes(const tn_json *root, const char *name, tfdsname_error **error);

#endif
