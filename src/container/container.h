/* Container formats. Each is one file that defines a tn_container, and a row in container.c. */
#ifndef TN_CONTAINER_CONTAINER_H
#define TN_CONTAINER_CONTAINER_H

#include "base/dtype.h"
#include "base/wording.h"
#include "container/heading.h"
#include "stream/stream.h"

enum { TN_SNIFFED = 512 };

#define TN_BLANK "zeros stand where its format starts, as in an unfinished download"

typedef enum { TN_UNVERIFIED, TN_WHOLE, TN_TRUNCATED, TN_CORRUPT } tn_soundness;

typedef struct {
    tn_soundness is;
    const char *what;  /* is wrong, in static text */
    uint64_t offset;   /* in the content */
    uint64_t examples; /* before any damage, or TFDSNAME_UNKNOWN */
    const char *doubt; /* why readers may trip over the examples of a whole file, or NULL */
    /* It is whole, and checksums of its own that were just verified cover all its data. */
    bool is_checksummed;
    bool is_out_of_memory; /* why it is unverified */
    uint32_t part, parts;  /* of a set of files, from 1; or 0 if the file does not say */
    uint64_t line;         /* of the fault, from 1; or 0 */
    /* What to do, if not to fetch the file again; or NULL. An unverified file has one if it can be
     * read only once the user has made a choice. */
    tn_wording (*remedy)(void);
} tn_verdict;

/* A name of up to this many bytes reaches on_name as it is. Of a longer one, only the start may. */
enum { TN_EXACT_NAME = 256 };

/* What a stream's on_name gets: Parquet's top-level columns, say, or a model's tensors. */
typedef enum { TN_NO_NAMES, TN_COLUMNS, TN_TENSORS } tn_names;

/* What a file without bytes is. */
typedef enum { TN_EMPTY_IS_DOUBTFUL, TN_EMPTY_IS_SOUND, TN_EMPTY_IS_DAMAGE } tn_emptiness;

/* The tokens of a file, which lie end to end. */
typedef struct {
    const tn_dtype *dtype;
    bool is_big_endian;
    uint64_t start; /* in the content */
    uint64_t count;
} tn_tokens;

typedef struct tn_container {
    const char *name;
    const char *extensions[4]; /* in lower case, up to a NULL */
    /* Extensions that prove nothing, but fit if its mark or the user says so. */
    const char *possible_extensions[2];
    /* For a format of two files: how the names of its own and of the stream's companion end, and
     * the format of that. */
    struct {
        const char *own, *companion;
        const char *usual_end; /* of its own name, which no bare data has */
        const struct tn_container *format;
    } pair;
    /* An extension that other formats have too. A compressed file with it may be of this one. Both
     * functions go back to the start, and may be NULL for a format that has a mark. */
    struct {
        const char *extension;
        bool is_usual; /* so an uncompressed file with it is taken for one */
        bool (*is_ours)(tn_stream *stream);
        /* Its content shows it, compressed or not, and outranks another format's is_ours(). */
        bool (*is_shown)(tn_stream *stream);
        const char *mistaken; /* the message for such a file in a dataset of another format */
    } shared;
    /* Whether a file that starts so is of this format, whatever its name. It gets TN_SNIFFED bytes,
     * or all of a shorter file. NULL for a format that has no mark. */
    bool (*starts)(const guchar *bytes, size_t length);
    /* Is it whole, and how many examples does it hold? */
    tn_verdict (*verify)(tn_stream *stream);
    /* As in a tn_piecework, if the examples between two starts make a file. Otherwise NULL. */
    size_t (*find_start)(const guchar *bytes, size_t length);
    /* The second question alone, from a footer or headers. NULL if that takes a full pass. */
    tn_verdict (*count)(tn_stream *stream);
    /* Takes the first row into an empty heading, which next() then needs as the stream's. NULL if
     * examples can be read without. */
    tn_verdict (*read_heading)(tn_stream *stream, tn_heading *heading);
    /* Reads one example, or passes over it for NULL; at the end, the verdict counts none. One that
     * is too long is unverified, and so, with a `what`, is one that is sound but can't be given. It
     * stops where the next call can start. NULL unless examples are found by reading on. */
    tn_verdict (*next)(tn_stream *stream, tn_example *example);
    /* In place of that, fills in an empty table from the start of a file. It is unverified, with a
     * `what`, if the examples can't be given. */
    tn_verdict (*read_table)(tn_stream *stream, tn_table *table);
    /* The bytes of an example below the table's count. NULL if all have the table's stride. */
    tn_verdict (*locate)(tn_table *table, uint64_t example, uint64_t *start, uint64_t *end);
    /* Adds the parts of an example that has its bytes. NULL if it has none. */
    tn_verdict (*name_parts)(const tn_table *table, tn_example *example);
    /* For a format whose examples can be put end to end to make a file. */
    struct {
        tn_frame (*frame)(const tn_example *example);
        /* Counts the first examples, up to `most`, that are stored just as they are written, and
         * cuts `length` to those. May be NULL. */
        uint64_t (*count_verbatim)(const guchar *bytes, size_t *length, uint64_t most);
        size_t closing_zeros;
        bool is_text;
    } writing;
    /* Where are its tokens? It is unverified if it has none, and then `what` says why; or is NULL,
     * with nothing taken, if it has no header. NULL for a format that never has tokens. */
    tn_verdict (*find_tokens)(tn_stream *stream, tn_tokens *tokens);
    /* Of `count` tokens from the `first`, sets the flag of each later one that starts a document.
     * The table is read_table()'s. NULL for a format that does not record that. */
    tn_verdict (*mark_documents)(tn_table *table, uint64_t first, size_t count, uint64_t *flags);
    bool has_listed_tokens; /* only a manifest has their type and count; this finds their start */
    bool has_examples;
    bool has_opaque_data; /* verify() skips it, as nothing there could reveal damage */
    size_t framing;       /* the bytes around each example, if each has a checksum; else 0 */
    tn_emptiness emptiness;
    bool outranks_other_weights; /* so that those beside its files are no shards */
    bool may_be_split;           /* x.tar.001 is a piece of a file, and not a shard */
    bool compresses_inside;      /* so x.parquet.snappy may have no compression around it */
    bool may_hide_compression;   /* its writers use one without a mark, and do not name it */
    tn_names names;
    /* A manifest's format does not prove that a file is one, as old PyTorch weights are no zip. */
    bool is_guess_by_name;
    bool takes_offsets; /* its examples lie end to end, and it has no table of them */
} tn_container;

static inline tn_verdict tn_damage(tn_soundness is, uint64_t offset, const char *what)
{
    return (tn_verdict){is, what, offset, TFDSNAME_UNKNOWN};
}

static inline tn_verdict tn_no_memory(void)
{
    return (tn_verdict){TN_UNVERIFIED, .examples = TFDSNAME_UNKNOWN, .is_out_of_memory = true};
}

/* The code of the error for a verdict that has a `what`. */
static inline tfdsname_code tn_code_of(tn_verdict verdict)
{
    return verdict.is == TN_UNVERIFIED ? TFDSNAME_ERROR_CONFLICT : TFDSNAME_ERROR_DAMAGED;
}

static inline tn_verdict tn_whole(uint64_t examples)
{
    return (tn_verdict){TN_WHOLE, .examples = examples};
}

/* Whether the content starts with a mark, or ends inside it. */
static inline bool tn_starts_with(tn_stream *stream, const char *mark)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, strlen(mark), &bytes);
    return !length || memcmp(bytes, mark, MIN(length, strlen(mark))) == 0;
}

/* Whether the content starts with TN_SNIFFED zeros, or is shorter and holds nothing else. */
static inline bool tn_starts_blank(tn_stream *stream)
{
    static const guchar zeros[TN_SNIFFED];
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    return length && memcmp(bytes, zeros, MIN(length, TN_SNIFFED)) == 0;
}

/* Each up to a NULL. The first bytes of a file are tried against them in order. */
extern const tn_container *const tn_containers[];
extern const tn_codec *const tn_codecs[];

/* By the name that metadata gives it, or NULL. */
const tn_container *tn_container_named(const char *name);

/* The format that a file has if the right companion is beside it, or NULL. */
const tn_container *tn_container_of_pair(const char *path);

/* The path of the other file of a pair, from either; or NULL if it is named as neither. */
char *tn_companion_path(const tn_container *container, const char *path);

/* The format of weights, which only the first bytes show in a file such as x.pt. */
const tn_container *tn_container_of_weights(void);

/* What a file's name says of it. */
typedef struct {
    const tn_container *container; /* or NULL */
    const tn_codec *codec;         /* or NULL */
    bool is_data;                  /* though perhaps of no container, as x.npy */
    bool is_piece;                 /* of a split archive */
    bool is_opaque;                /* that, or in a compression that we can't read */
    const tn_container *candidate; /* that it may be by a shared extension, as x.json.gz; or NULL */
    const char *shared_extension;  /* that extension, even if it is not compressed; or NULL */
    bool is_marked; /* it can't be empty or start with zeros, whatever its container */
} tn_format;

tn_format tn_format_of_path(const char *path);

/* The name of the format that a path's extension stands for, or NULL. */
const char *tn_format_name(const char *path);

/* The same, from what tn_format_of_path() gave. */
const char *tn_name_of_format(const tn_format *format);

/* Whether that many bytes are the extension of a data format or a compression, in any case. */
bool tn_is_format_extension(const char *text, size_t length);

/* Whether a path has one of a format's possible extensions, before any compression's. */
bool tn_has_possible_extension(const tn_container *container, const char *path);

/* Whether a file's extension is one for which tn_identify() can give a format. */
bool tn_may_identify(const tn_format *format);

/* The format that the content shows, of those that share a file's extension; or NULL. It goes back
 * to the start. */
const tn_container *tn_identify(tn_stream *stream, const tn_format *format);

tn_emptiness tn_format_emptiness(const tn_format *format);

/* Sets up the decompression that a file needs. Gives false if its name promises one that it does
 * not start with. */
bool tn_unwrap(tn_stream *stream, const tn_format *format);

/* The container whose mark the content starts with, or NULL. */
const tn_container *tn_sniff(tn_stream *stream);

/* What a server or Git sent in place of the data, in a verdict's words; or NULL. */
const char *tn_name_impostor(tn_stream *stream);

/* Judges a whole file. Its first bytes may fill in the format's container. */
tn_verdict tn_verify(tn_stream *stream, tn_format *format);

#endif
