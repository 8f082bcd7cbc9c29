/* A mix: one endless sequence of examples from weighted sources, in the order that tfdsname-mix(7)
 * promises. A walk goes through a worker's positions of it. Since 0.3. */
#ifndef TFDSNAME_MIX_H
#define TFDSNAME_MIX_H

#include <tfdsname/reader.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_mix tfdsname_mix;
typedef struct tfdsname_walk tfdsname_walk;

/* Reads a description, and opens its sources with the data dir, storage, jobs, progress and
 * relative options. Relative paths start at the file's directory; or at `dir`, where NULL is the
 * working directory. Both fail with METADATA or LIMIT for the description, and as datasets and
 * plans do. */
tfdsname_mix *tfdsname_mix_open(const char *path, const tfdsname_options *options,
                                tfdsname_error **error);
tfdsname_mix *tfdsname_mix_parse(const char *json, size_t length, const char *dir,
                                 const tfdsname_options *options, tfdsname_error **error);
void tfdsname_mix_free(tfdsname_mix *mix);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_mix_warnings(const tfdsname_mix *mix);

/* The sources, in the description's order. A source's plan has all its examples, unshuffled. Past
 * the count, the answer is NULL. */
size_t tfdsname_mix_source_count(const tfdsname_mix *mix);
const char *tfdsname_mix_source_name(const tfdsname_mix *mix, size_t source);
const tfdsname_dataset *tfdsname_mix_source_dataset(const tfdsname_mix *mix, size_t source);
const tfdsname_plan *tfdsname_mix_source_plan(const tfdsname_mix *mix, size_t source);

/* The sum of the sources' examples. */
uint64_t tfdsname_mix_examples(const tfdsname_mix *mix);

/* Whether each stretch of that many positions, from 0 on, has every example once, or a
 * substitute where its file is excluded. */
bool tfdsname_mix_has_passes(const tfdsname_mix *mix);

/* The seed and the lanes; false and 0 where the description has none. */
bool tfdsname_mix_seed(const tfdsname_mix *mix, uint64_t *seed);
uint64_t tfdsname_mix_lanes(const tfdsname_mix *mix);

/* How many of the positions before `end` belong to a source. */
uint64_t tfdsname_mix_drawn(const tfdsname_mix *mix, size_t source, uint64_t end);

/* Whether the sources have a "size". Since 0.4. */
bool tfdsname_mix_has_sizes(const tfdsname_mix *mix);

/* Sets one number for each source: its share of all that is drawn before `end`, in the unit of the
 * sizes, or else in examples. They add up to 1, unless `end` is 0. Since 0.4. */
void tfdsname_mix_shares(const tfdsname_mix *mix, uint64_t end, double *shares);

/* The position from which a row of a source's plan is excluded, or TFDSNAME_UNKNOWN. Since 0.4. */
uint64_t tfdsname_mix_excluded_from(const tfdsname_mix *mix, size_t source, size_t row);

/* The JSON of a phase that excludes a row's file from a position on, to free(); or NULL if there is
 * no such row, or a source would then have no file left. A reader's error for a damaged or absent
 * file has it in its hint. Since 0.4. */
char *tfdsname_mix_excluding_phase(const tfdsname_mix *mix, size_t source, size_t row,
                                   uint64_t position);

/* One line of text on all that decided the positions before `position`, to store beside it. */
char *tfdsname_mix_digests(const tfdsname_mix *mix, uint64_t position);

/* Whether a run that stored those digests can go on with this mix. Fails with CONFLICT, naming what
 * changed, or with SYNTAX. */
bool tfdsname_mix_continues(const tfdsname_mix *mix, uint64_t position, const char *digests,
                            tfdsname_error **error);

/* The positions from `start` up to `end` that belong to the options' node and workers. Fails with
 * RANGE if `start` is past `end`, or with LIMIT. */
tfdsname_walk *tfdsname_walk_new(const tfdsname_mix *mix, uint64_t start, uint64_t end,
                                 const tfdsname_options *options, tfdsname_error **error);
void tfdsname_walk_free(tfdsname_walk *walk);

/* Keeps the part of one of a worker's `count` loader processes: every count-th of the worker's
 * lanes, or without lanes every count-th `batch` of its positions. Call it once, before the first
 * step. Fails with ARGUMENT. */
bool tfdsname_walk_deal(tfdsname_walk *walk, uint64_t index, uint64_t count, uint64_t batch,
                        tfdsname_error **error);

/* Makes the next step go to its first position from that one on. */
void tfdsname_walk_seek(tfdsname_walk *walk, uint64_t position);

/* Steps to the next position, and gives false at the end. It reads no file. */
bool tfdsname_walk_next(tfdsname_walk *walk);

/* What is at that position. The row is one of the source's plan, which has the path; the example is
 * a number in that file. */
uint64_t tfdsname_walk_position(const tfdsname_walk *walk);
size_t tfdsname_walk_source(const tfdsname_walk *walk);
uint64_t tfdsname_walk_epoch(const tfdsname_walk *walk);
size_t tfdsname_walk_row(const tfdsname_walk *walk);
uint64_t tfdsname_walk_example(const tfdsname_walk *walk);

/* The examples of that file which are worth reading together with this one: those in its lane's
 * window, or in a shuffle without lanes the whole row. Gives the window's number in the epoch. */
uint64_t tfdsname_walk_window(const tfdsname_walk *walk, uint64_t *skip, uint64_t *take);

/* Each file that the remaining positions read, once. It uses the progress option, and fails with
 * CANCELLED, or with CONFLICT if the relative option gave two of those files one name. */
tfdsname_paths *tfdsname_walk_paths(const tfdsname_walk *walk, const tfdsname_options *options,
                                    tfdsname_error **error);

/* Says that the caller reads a source itself, such as Parquet, so that a reader gives its examples
 * as empty. The caller's memory for an open file and for an example counts against the budget; give
 * 0 for an example if files can be read in any order. Fails with RANGE. A loader, as in
 * <tfdsname/loader.h>, is less work. */
bool tfdsname_walk_leave(tfdsname_walk *walk, size_t source, uint64_t file_bytes,
                         uint64_t example_bytes, tfdsname_error **error);

/* The memory that a reader may hold; the default, 0, is 1 GiB. */
void tfdsname_options_set_memory(tfdsname_options *options, uint64_t bytes);

/* A reader of the remaining positions, which leaves `walk` as it is. It reads ahead on the options'
 * jobs, keeps their storage and loader, and can neither seek nor copy. Fails with LIMIT if it would
 * need too much memory or too many files, and as tfdsname_reader_new() does. Its threads run
 * between calls too, from the first tfdsname_reader_next() until it is freed. The child of a fork
 * has none of them: it starts its own, goes on from the same position, and never releases the
 * memory and files that the parent's held. A lock that one of them held at the fork, as in a
 * storage callback, stays locked in the child, so prefer to fork before the first read. */
tfdsname_reader *tfdsname_walk_reader_new(const tfdsname_walk *walk,
                                          const tfdsname_options *options, tfdsname_error **error);

/* For such a reader, a walk that stands at the example that was just read; otherwise NULL. */
const tfdsname_walk *tfdsname_reader_walk(const tfdsname_reader *reader);

/* A reader can give at least this many examples without waiting for its threads or its loader. */
size_t tfdsname_reader_ready(const tfdsname_reader *reader);

TFDSNAME_END_DECLS

#endif
