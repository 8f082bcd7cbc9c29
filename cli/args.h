/* Commands and their options. These tables drive parsing, help and completion. */
#ifndef CLI_ARGS_H
#define CLI_ARGS_H

#include "io/report.h"

typedef enum {
    OPT_END,
    OPT_HELP,
    OPT_NULL,
    OPT_JSON,
    OPT_GET,
    OPT_SHELL,
    OPT_KIND,
    OPT_NOTATION,
    OPT_TEMPLATE,
    OPT_DATASET,
    OPT_SPLIT_NAME,
    OPT_SUFFIX,
    OPT_SET,
    OPT_START,
    OPT_DIR,
    OPT_SHARDS,
    OPT_INDEX,
    OPT_INVERT,
    OPT_COUNT,
    OPT_DATA_DIR,
    OPT_NAMESPACE,
    OPT_ANONYMOUS,
    OPT_CACHE,
    OPT_CACHE_LIMIT,
    OPT_FILE_FORMAT,
    OPT_NO_LOOKUP,
    OPT_SPLIT,
    OPT_SPLIT_MAP,
    OPT_RELATIVE,
    OPT_WORKER,
    OPT_BY,
    OPT_DROP_REMAINDER,
    OPT_BRACES,
    OPT_DEEP,
    OPT_QUICK,
    OPT_JOBS,
    OPT_STRICT,
    OPT_TO,
    OPT_SPLIT_PAIR,
    OPT_NEW_TEMPLATE,
    OPT_DRY_RUN,
    OPT_MANIFEST,
    OPT_NEW_MANIFEST,
    OPT_INDEX_SPLIT,
    OPT_FORCE,
    OPT_NODE,
    OPT_SHUFFLE,
    OPT_EPOCH,
    OPT_RESUME,
    OPT_BATCH,
    OPT_PAD,
    OPT_CHECK,
    OPT_WITH_METADATA,
    OPT_FULL,
    OPT_REQUIRE,
    OPT_REFETCH,
    OPT_SUMMARY,
    OPT_ALL,
    OPT_UPDATE,
    OPT_OFFSETS,
    OPT_NO_OFFSETS,
    OPT_CONFIG,
    OPT_WHERE,
    OPT_TOKENS,
    OPT_DTYPE,
    OPT_HEADER,
    OPT_QUOTES,
    OPT_FROM_POSITION,
    OPT_TO_POSITION,
    OPT_MIX_NODE,
    OPT_MIX_SUMMARY,
    OPT_PATHS,
    OPT_LIMIT
} option_id;

typedef struct {
    const char *name;
    const char *value; /* what help calls it; NULL for a flag */
    const char *help;
    const char *const *choices; /* ends in NULL */
    char letter;
    bool repeats;
} option_spec;

extern const option_spec option_specs[OPT_LIMIT];

typedef struct command command;

typedef struct {
    const command *command;
    GPtrArray *values[OPT_LIMIT]; /* NULL for an option that was not given */
    char **operands;
    int operand_count;
} arguments;

enum { MOST_OPTIONS = 40, ANY_NUMBER = G_MAXINT };

/* The overview lists the commands by the job that they do. */
typedef enum {
    GROUP_NAMES,
    GROUP_FINDING,
    GROUP_CHECKING,
    GROUP_SHARING,
    GROUP_RENAMING,
    GROUP_LIMIT
} command_group;

struct command {
    const char *name;
    command_group group;
    const char *operands;
    const char *summary;
    const char *details;
    const char *examples; /* one a line */
    int least_operands;
    int most_operands;
    bool takes_datasets;
    option_id options[MOST_OPTIONS]; /* besides --help and -0; ends in OPT_END */
    option_id unlisted[2];           /* those that it parses, but help and completion leave out */
    const char *const *fields;       /* of its records; ends in NULL */
    void (*run)(const arguments *args);
};

/* Option `i` of a command, the common ones last; OPT_END after those. */
option_id command_option(const command *which, size_t i);

static inline bool is_listed(const command *which, option_id id)
{
    return id != which->unlisted[0] && id != which->unlisted[1];
}

/* argv[0] is the command's name. Reports what is wrong. */
bool arguments_parse(arguments *args, const command *which, int argc, char **argv);
void arguments_clear(arguments *args);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arguments, arguments_clear)

static inline bool given(const arguments *args, option_id id)
{
    return args->values[id] != NULL;
}

/* The value of an option that does not repeat, or NULL. */
static inline const char *value_of(const arguments *args, option_id id)
{
    return given(args, id) ? args->values[id]->pdata[0] : NULL;
}

/* The place of an option's value among its choices, or -1 if it was not given. */
int choice_of(const arguments *args, option_id id);

/* Sets `number` if the option was given. One too large to hold becomes TFDSNAME_UNKNOWN - 1. */
bool number_of(const arguments *args, option_id id, uint64_t *number);

/* The place of `word` in a list that ends in NULL. Otherwise reports it as a `what`, and gives -1.
 */
int find_word(const char *word, const char *const *words, const char *what);

#endif
