#include "plan/tokens.h"

#include "base/error.h"

const tn_container *tn_container_of_tokens(const tfdsname_dataset *dataset, const tn_split *split,
                                           const char *path)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    return container ? container : tn_container_of_pair(path);
}

/* A file without a header is all tokens. */
static tn_verdict find_bare(tn_stream *stream, const tn_dtype *dtype, tn_tokens *tokens)
{
    const char *impostor = tn_name_impostor(stream);
    if (impostor)
        return tn_damage(TN_CORRUPT, 0, impostor);
    if (!dtype)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    uint64_t size = tn_stream_length(stream);
    *tokens = (tn_tokens){.dtype = dtype, .count = size / dtype->size};
    return size % dtype->size
               ? tn_damage(TN_TRUNCATED, size, "it ends inside a token, or has another dtype")
               : tn_whole(TFDSNAME_UNKNOWN);
}

static tn_verdict find_in(tn_stream *stream, const tn_container *container, const tn_dtype *dtype,
                          tn_tokens *tokens)
{
    tn_format format = tn_format_of_path(stream->reader.path);
    format.container = container;
    if (format.is_opaque)
        return tn_damage(TN_UNVERIFIED, 0, "its compression is not one that can be read");
    /* Tokens may start like a compression, so only a name speaks for one. */
    if ((format.codec || (container && container->has_listed_tokens)) &&
        !tn_unwrap(stream, &format))
        return tn_damage(TN_CORRUPT, 0, "it is not compressed, as its name says it is");
    tn_verdict verdict =
        container ? container->find_tokens(stream, tokens) : tn_damage(TN_UNVERIFIED, 0, NULL);
    if (verdict.is != TN_UNVERIFIED || verdict.what)
        return verdict;
    const tn_container *own = tn_sniff(stream);
    if (own && own->find_tokens && !own->has_listed_tokens)
        return own->find_tokens(stream, tokens);
    /* A name such as pytorch_model.bin fits a wildcard for tokens. */
    if (own && own->is_guess_by_name)
        return tn_damage(TN_UNVERIFIED, 0, "it starts as another format does");
    return find_bare(stream, dtype, tokens);
}

bool tn_find_tokens(tn_stream *stream, const tfdsname_dataset *dataset, const tn_split *split,
                    uint64_t index, tn_tokens *tokens, tfdsname_error **error)
{
    const char *path = stream->reader.path;
    *tokens = (tn_tokens){split->dtype, .count = split->tokens ? split->tokens[index] : 0};
    if (stream->error)
        return tn_pass(error, &stream->error);
    tn_verdict verdict =
        find_in(stream, tn_container_of_tokens(dataset, split, path), split->dtype, tokens);
    if (stream->error)
        return tn_pass(error, &stream->error);
    if (stream->flow == TN_BEYOND_US)
        verdict = tn_damage(TN_UNVERIFIED, 0, stream->codec->beyond_us);
    else if (stream->codec && (stream->flow == TN_CUT || stream->flow == TN_GARBLED))
        verdict = tn_damage(TN_CORRUPT, 0, stream->codec->damaged);
    if (verdict.is != TN_WHOLE) {
        tn_fail(error, verdict.is > TN_WHOLE ? TFDSNAME_ERROR_DAMAGED : TFDSNAME_ERROR_METADATA,
                "can't count the tokens of %s: %s", path,
                verdict.what ? verdict.what : "no header gives their type");
        return !verdict.what && tn_hint(error, "name it, as in {dtype uint16}");
    }
    return !split->dtype || (split->dtype == tokens->dtype) ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "the tokens of %s are %s, not %s", path,
                   tokens->dtype->name, split->dtype->name);
}
