/* Where the documents of a run of tokens start, for a dataset that was told how to find them. */
#ifndef TN_READ_DOCUMENTS_H
#define TN_READ_DOCUMENTS_H

#include "container/container.h"
#include "dataset/dataset.h"

/* Gives a file's example number `record` its parts "tokens" and "position_ids". The container and
 * its own table are needed only for borders in an index. */
tn_verdict tn_documents_add_parts(const tn_documents *documents, const tn_container *container,
                                  tn_table *table, uint64_t record, tn_example *example);

#endif
