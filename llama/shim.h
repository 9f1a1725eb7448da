// The calls into llama.cpp that can throw, wrapped so that no C++ exception reaches Go, and the
// loops that would otherwise cross cgo once per token. A wrapper logs what it catches.
#pragma once

#include <llama.h>

#ifdef __cplusplus
extern "C" {
#endif

// TCS_THROWN is the status of a call that threw.
#define TCS_THROWN (INT32_MIN + 1)
// TCS_NO_RPC is the status of tcs_add_worker in a build without that backend.
#define TCS_NO_RPC 1

// tcs_linked reports whether the libraries were found. On macOS a program starts without them.
bool tcs_linked(void);
// tcs_init routes the log to tcserveLog and aborts to tcserveAbort, and loads ggml's backends.
void tcs_init(void);
const struct ggml_backend_feature *tcs_features(ggml_backend_dev_t device);
int32_t tcs_add_worker(const char *address);

// tcs_load passes the handle to tcserveProgress as it goes.
struct llama_model *tcs_load(const char *path, struct llama_model_params params, uintptr_t handle);
struct llama_context *tcs_new_context(struct llama_model *model, struct llama_context_params params);

int32_t tcs_tokenize(const struct llama_vocab *vocab, const char *text, int32_t size, llama_token *out, int32_t room, bool control);
// tcs_pieces writes every token's bytes end to end, and returns their total size even when out has no room.
size_t tcs_pieces(const struct llama_vocab *vocab, char *out, size_t room, uint32_t *ends, uint32_t *attributes, bool *stops);

// tcs_add returns the batch row of the first token, or a negative status.
int32_t tcs_add(struct llama_batch_ext *batch, llama_seq_id seq, llama_pos pos, const llama_token *tokens, int32_t count, int32_t outputs);
int32_t tcs_process(struct llama_context *ctx, struct llama_batch_ext *batch);
// tcs_rest ends the calling thread's workers, if ggml has them from GNU OpenMP.
void tcs_rest(void);

struct llama_sampler *tcs_grammar(const struct llama_vocab *vocab, const char *gbnf);
bool tcs_grammar_mask(struct llama_sampler *grammar, llama_token_data *candidates, size_t count);
bool tcs_grammar_accept(struct llama_sampler *grammar, llama_token token);

#ifdef __cplusplus
}
#endif
