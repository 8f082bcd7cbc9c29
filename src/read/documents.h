/* Where the documents of a run of tokens start, for a dataset that was told how to find them. */
#ifndef TN_READ_DOCUMENTS_H
#define TN_READ_DOCUMENTS_H

#include "read/cursor.h"

/* Prepares a cursor whose table of tokens has been read. */
bool tn_documents_open(tn_cursor *cursor, const tn_tokens *tokens, tfdsname_error **error);

/* Gives the example that is being read its parts "tokens" and "position_ids". */
bool tn_documents_add_parts(tn_cursor *cursor, tn_example *example, tfdsname_error **error);

#endif
