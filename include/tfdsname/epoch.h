/* One epoch of a training run: nodes, shuffling, resuming and equal batches. These are sharing
 * options. With any of them a plan is shared by examples, as tfdsname-epochs(7) describes. Since
 * 0.2. */
#ifndef TFDSNAME_EPOCH_H
#define TFDSNAME_EPOCH_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

/* Keeps this node's run of the examples, for its workers to share. Paths and checks take it in
 * place of workers. Fails with ARGUMENT unless index < count. */
bool tfdsname_options_set_node(tfdsname_options *options, uint64_t index, uint64_t count,
                               tfdsname_error **error);

/* Reorders a plan's rows, or the files of paths and patterns, the same way in every release. */
void tfdsname_options_set_shuffle(tfdsname_options *options, uint64_t seed, uint64_t epoch);

/* Says that the node's `workers` had each finished so many examples when they were interrupted. The
 * `count` numbers at `done` are copied, and repeat over the workers. Call it once for each
 * interruption. Fails with ARGUMENT unless 1 <= count <= workers <= 10^7. */
bool tfdsname_options_add_resume(tfdsname_options *options, uint64_t workers, const uint64_t *done,
                                 size_t count, tfdsname_error **error);

/* Gives all workers the same multiple of `size` examples, by dropping some or, with `pad`, by
 * repeating some. Fails with ARGUMENT for 0. */
bool tfdsname_options_set_batch(tfdsname_options *options, uint64_t size, bool pad,
                                tfdsname_error **error);

/* What a launcher's variables say of this process. */
typedef enum tfdsname_rank {
    TFDSNAME_RANK_IN_JOB,  /* among all processes */
    TFDSNAME_RANK_IN_NODE, /* among those of its node */
    TFDSNAME_NODE_IN_JOB   /* its node's place among the nodes */
} tfdsname_rank;

/* Reads the variables of "torch", "mpi", "slurm" or, since 0.4, "slurm-array". Only this function
 * and the next read a launcher's variables. Fails with NOT_FOUND for another name, or with ARGUMENT
 * if a variable is unset or no number, the launcher has none for that rank, or an array's tasks are
 * not evenly spaced. */
bool tfdsname_launcher_rank(const char *launcher, tfdsname_rank rank, uint64_t *index,
                            uint64_t *count, tfdsname_error **error);

/* Looks for a node or workers that disagree with the launcher, so call it once all are set. `level`
 * says which call of tfdsname_options_add_worker(), from 0, took the launcher's rank. Returns NULL,
 * or an ARGUMENT error to free if shares would be read twice or by nobody. */
tfdsname_error *tfdsname_launcher_review(const char *launcher, const tfdsname_options *options,
                                         size_t level);

TFDSNAME_END_DECLS

#endif
