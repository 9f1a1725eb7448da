#include "shim.h"

#include <dlfcn.h>

#include <exception>
#include <filesystem>

extern "C" void tcserveLog(int level, char *text);
extern "C" void tcserveAbort(char *message);
extern "C" bool tcserveProgress(uintptr_t handle, float done);

namespace {

template <typename Result, typename Call>
Result guarded(Result failure, Call call) {
  try {
    return call();
  } catch (const std::exception &e) {
    tcserveLog(GGML_LOG_LEVEL_ERROR, const_cast<char *>(e.what()));
  } catch (...) {
  }
  return failure;
}

}  // namespace

bool tcs_linked(void) { return dlsym(RTLD_DEFAULT, "llama_version") && dlsym(RTLD_DEFAULT, "ggml_version"); }

void tcs_init(void) {
  ggml_set_abort_callback([](const char *message) { tcserveAbort(const_cast<char *>(message)); });
  llama_log_set([](ggml_log_level level, const char *text, void *) { tcserveLog(level, const_cast<char *>(text)); }, nullptr);
  // ggml_backend_load_all would also load plugins from the current directory.
  guarded(false, [] {
    // A relative folder starts from libggml-base's, which is the library that holds the version's text.
    Dl_info base;
    if (!dladdr(ggml_version(), &base)) return false;
    ggml_backend_load_all_from_path((std::filesystem::path(base.dli_fname).parent_path() / TCSERVE_BACKEND_DIR).c_str());
    llama_backend_init();
    return true;
  });
}

const ggml_backend_feature *tcs_features(ggml_backend_dev_t device) {
  ggml_backend_reg_t backend = ggml_backend_dev_backend_reg(device);
  auto features = reinterpret_cast<ggml_backend_get_features_t>(ggml_backend_reg_get_proc_address(backend, "ggml_backend_get_features"));
  return features ? features(backend) : nullptr;
}

int32_t tcs_add_worker(const char *address) {
  ggml_backend_reg_t rpc = ggml_backend_reg_by_name("RPC");
  if (!rpc) return TCS_NO_RPC;
  auto add = reinterpret_cast<ggml_backend_reg_t (*)(const char *)>(ggml_backend_reg_get_proc_address(rpc, "ggml_backend_rpc_add_server"));
  return guarded<int32_t>(TCS_THROWN, [&] {
    ggml_backend_reg_t worker = add(address);
    if (!worker) return -1;
    ggml_backend_register(worker);
    // llama.cpp stays connected only while something uses the worker, so this backend is never freed.
    return ggml_backend_dev_init(ggml_backend_reg_dev_get(worker, 0), nullptr) ? 0 : -1;
  });
}

llama_model *tcs_load(const char *path, llama_model_params params, uintptr_t handle) {
  params.progress_callback_user_data = reinterpret_cast<void *>(handle);
  params.progress_callback = [](float done, void *handle) { return tcserveProgress(reinterpret_cast<uintptr_t>(handle), done); };
  return guarded<llama_model *>(nullptr, [&] { return llama_model_load_from_file(path, params); });
}

llama_context *tcs_new_context(llama_model *model, llama_context_params params) {
  return guarded<llama_context *>(nullptr, [&] { return llama_init_from_model(model, params); });
}

int32_t tcs_tokenize(const llama_vocab *vocab, const char *text, int32_t size, llama_token *out, int32_t room, bool control) {
  return guarded<int32_t>(TCS_THROWN, [&] { return llama_tokenize(vocab, text, size, out, room, false, control); });
}

size_t tcs_pieces(const llama_vocab *vocab, char *out, size_t room, uint32_t *ends, uint32_t *attributes, bool *stops) {
  size_t size = 0;
  for (llama_token t = 0; t < llama_vocab_n_tokens(vocab); t++) {
    int32_t left = size < room ? room - size : 0;
    int32_t n = guarded<int32_t>(0, [&] { return llama_token_to_piece(vocab, t, left ? out + size : out, left, 0, true); });
    ends[t] = size += n < 0 ? -n : n;
    attributes[t] = llama_vocab_get_attr(vocab, t);
    stops[t] = llama_vocab_is_eog(vocab, t);
  }
  return size;
}

int32_t tcs_add(llama_batch_ext *batch, llama_seq_id seq, llama_pos pos, const llama_token *tokens, int32_t count, int32_t outputs) {
  return guarded<int32_t>(TCS_THROWN, [&] {
    int32_t row = -1;
    for (int32_t i = 0; i < count; i++, pos++) {
      if ((row = llama_batch_ext_add_token(batch, seq, tokens[i])) < 0) return row;
      llama_batch_ext_set_pos(batch, row, &pos);
      llama_batch_ext_set_output_logits(batch, row, i >= count - outputs);
    }
    return row - count + 1;
  });
}

int32_t tcs_process(llama_context *ctx, llama_batch_ext *batch) {
  return guarded<int32_t>(TCS_THROWN, [&] {
    int32_t status = llama_process(ctx, LLAMA_PROCESS_TYPE_DECODE, batch);
    llama_synchronize(ctx);  // A GPU is still at work, and callers time the pass.
    return status;
  });
}

void tcs_rest(void) {
  static void *gomp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
  static auto pause = gomp ? reinterpret_cast<int (*)(int)>(dlsym(gomp, "omp_pause_resource_all")) : nullptr;
  const int soft = 1;
  if (pause) pause(soft);
}

llama_sampler *tcs_grammar(const llama_vocab *vocab, const char *gbnf) {
  return guarded<llama_sampler *>(nullptr, [&] { return llama_sampler_init_grammar(vocab, gbnf, "root"); });
}

bool tcs_grammar_mask(llama_sampler *grammar, llama_token_data *candidates, size_t count) {
  llama_token_data_array array = {candidates, count, -1, false};
  return guarded(false, [&] { return llama_sampler_apply(grammar, &array), true; });
}

bool tcs_grammar_accept(llama_sampler *grammar, llama_token token) {
  return guarded(false, [&] { return llama_sampler_accept(grammar, token), true; });
}
