// Preloaded into a program that links libllama, this makes the model say a script, and logs and paces its work.
// All computation stays real. ../replay.go sets the environment and reads the log.
//
// To know where a sequence stands in the script, it mirrors the tokens in each sequence's attention cells through
// every call that moves them. A saved state carries its tokens in a trailer, so they survive a restart.
#include <dlfcn.h>
#include <llama.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#define REAL(name) static auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

using Clock = std::chrono::system_clock;

struct Row {
  llama_seq_id seq;
  llama_token token;
  llama_pos pos;
  bool logits;
};

// Both servers use their context from one thread at a time.
std::map<llama_batch_ext *, std::map<int32_t, Row>> batches;
std::map<llama_seq_id, std::map<llama_pos, llama_token>> cells;

double setting(const char *name) { return atof(getenv(name)); }

// Pacing

// The price of a forward pass in seconds: REPLAY_PASSES's points, joined by straight lines.
double passPrice(int tokens) {
  std::istringstream points(getenv("REPLAY_PASSES"));
  double n0 = 0, s0 = 0;
  for (double n1, s1; points >> n1 >> s1; n0 = n1, s0 = s1) {
    if (tokens <= n1) return s0 + (s1 - s0) * (tokens - n0) / (n1 - n0);
  }
  return s0 * tokens / n0;
}

// A hybrid takes equally many tokens from each sequence in one pass, so unequal lengths make several.
double batchPrice(const std::map<int32_t, Row> &rows, bool hybrid) {
  if (!hybrid) return passPrice(rows.size());
  std::map<llama_seq_id, int> counts;
  for (const auto &[i, row] : rows) counts[row.seq]++;
  std::vector<int> lengths;
  for (const auto &[seq, count] : counts) lengths.push_back(count);
  std::sort(lengths.begin(), lengths.end());
  double price = 0;
  for (size_t i = 0; i < lengths.size(); i++) price += passPrice((lengths[i] - (i ? lengths[i - 1] : 0)) * (lengths.size() - i));
  return price;
}

// Holds a call until its price has passed, if pacing is on, and logs it.
void charge(Clock::time_point began, size_t tokens, double price) {
  static FILE *log = fopen(getenv("REPLAY_LOG"), "a");
  if (double speed = setting("REPLAY_SPEED")) {
    // Sleeping overshoots, and the report multiplies every delay, so the last stretch is spun.
    auto due = began + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(price / speed));
    std::this_thread::sleep_until(due - std::chrono::microseconds(500));
    while (Clock::now() < due) continue;
  }
  auto nanoseconds = [](Clock::time_point t) { return (long long)std::chrono::nanoseconds(t.time_since_epoch()).count(); };
  fprintf(log, "%lld %lld %zu %f\n", nanoseconds(began), nanoseconds(Clock::now()), tokens, price);
  fflush(log);
}

// The script

class Script {
 public:
  explicit Script(const llama_vocab *vocab) : vocab(vocab) {
    char piece[512];
    for (llama_token t = 0; t < llama_vocab_n_tokens(vocab); t++) {
      pieces.emplace_back(piece, std::max(0, llama_token_to_piece(vocab, t, piece, sizeof piece, 0, true)));
    }
    std::ifstream in(getenv("REPLAY_SCRIPT"));
    for (Record r; getline(in, r.cue, '\x1f') && getline(in, r.reply, '\x1e'); r = {}) {
      size_t at = 0;
      for (llama_token t : tokenize(r.reply)) r.tokens[at] = t, at += pieces[t].size();
      longest = std::max(longest, r.cue.size() + opener.size() + r.reply.size());
      records.push_back(r);
    }
  }

  // The token that follows position pos in the script, or LLAMA_TOKEN_NULL off it, as after a wrong draft.
  llama_token next(const std::map<llama_pos, llama_token> &held, llama_pos pos) const {
    auto end = held.upper_bound(pos), start = end;
    for (size_t bytes = 0; start != held.begin() && bytes < longest;) bytes += pieces[(--start)->second].size();
    std::string seen;
    for (; start != end; ++start) seen += pieces[start->second];

    size_t turn = seen.rfind(opener);
    if (turn == seen.npos) return LLAMA_TOKEN_NULL;
    std::string said = seen.substr(turn + opener.size());
    for (const Record &r : records) {
      if (r.cue.size() > turn || seen.compare(turn - r.cue.size(), r.cue.size(), r.cue)) continue;
      if (said.size() >= r.reply.size() || r.reply.compare(0, said.size(), said)) continue;
      auto canonical = r.tokens.find(said.size());
      return canonical != r.tokens.end() ? canonical->second : tokenize(r.reply.substr(said.size()))[0];
    }
    return LLAMA_TOKEN_NULL;
  }

 private:
  struct Record {
    std::string cue, reply;                // What comes before and after the opener of the model's turn.
    std::map<size_t, llama_token> tokens;  // The reply as the tokenizer cuts it, by byte offset.
  };

  std::vector<llama_token> tokenize(const std::string &text) const {
    std::vector<llama_token> tokens(text.size());
    tokens.resize(llama_tokenize(vocab, text.data(), text.size(), tokens.data(), tokens.size(), false, true));
    return tokens;
  }

  const llama_vocab *vocab;
  const std::string opener = getenv("REPLAY_OPENER");
  std::vector<std::string> pieces;
  std::vector<Record> records;
  size_t longest = 0;
};

// Saved states: llama.cpp's bytes, the Cells, padding, and a Footer. Padding makes a tiny model's states a fixed
// fraction of the priced model's, so that a cache of that fraction fills up as the real one would.

struct Cell {
  llama_pos pos;
  llama_token token;
};

struct Footer {
  size_t size;  // Of llama.cpp's bytes.
  size_t cells;
  bool recurrent;

  double pricedSize() const { return cells * setting("REPLAY_CELL") + recurrent * setting("REPLAY_RECURRENT"); }
  double price() const { return pricedSize() / setting("REPLAY_BANDWIDTH"); }
  size_t total() const { return std::max<size_t>(size + cells * sizeof(Cell) + sizeof(Footer), pricedSize() / setting("REPLAY_SHRINK")); }
};

bool coversCells(llama_context *ctx, llama_state_seq_flags flags) {
  const llama_model *model = llama_get_model(ctx);
  return !(flags & LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) || !(llama_model_is_hybrid(model) || llama_model_n_swa(model));
}

Footer measure(llama_context *ctx, llama_seq_id seq, llama_state_seq_flags flags) {
  REAL(llama_state_seq_get_size_ext);
  const size_t emptyState = 4096;  // An empty recurrent state is headers alone.
  bool recurrent = llama_model_is_hybrid(llama_get_model(ctx)) && real(ctx, seq, LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY) > emptyState;
  return {real(ctx, seq, flags), coversCells(ctx, flags) ? cells[seq].size() : 0, recurrent};
}

auto range(llama_seq_id seq, llama_pos from, llama_pos to) {
  auto &held = cells[seq];
  return std::pair(held.lower_bound(from), to < 0 ? held.end() : held.lower_bound(std::max(from, to)));
}

}  // namespace

void llama_batch_ext_clear(llama_batch_ext *batch) {
  REAL(llama_batch_ext_clear);
  batches.erase(batch);
  real(batch);
}

void llama_batch_ext_free(llama_batch_ext *batch) {
  REAL(llama_batch_ext_free);
  batches.erase(batch);
  real(batch);
}

int32_t llama_batch_ext_add_token(llama_batch_ext *batch, llama_seq_id seq, llama_token token) {
  REAL(llama_batch_ext_add_token);
  int32_t i = real(batch, seq, token);
  if (i >= 0) batches[batch][i] = {seq, token, 0, false};
  return i;
}

bool llama_batch_ext_set_pos(llama_batch_ext *batch, int32_t i, const llama_pos *pos) {
  REAL(llama_batch_ext_set_pos);
  batches[batch][i].pos = *pos;
  return real(batch, i, pos);
}

bool llama_batch_ext_set_output_logits(llama_batch_ext *batch, int32_t i, bool wanted) {
  REAL(llama_batch_ext_set_output_logits);
  batches[batch][i].logits = wanted;
  return real(batch, i, wanted);
}

int32_t llama_process(llama_context *ctx, llama_process_type type, llama_batch_ext *batch) {
  REAL(llama_process);
  const llama_model *model = llama_get_model(ctx);
  static const Script script(llama_model_get_vocab(model));

  auto began = Clock::now();
  if (int32_t status = real(ctx, type, batch)) return status;
  llama_synchronize(ctx);
  const auto &rows = batches[batch];
  for (const auto &[i, row] : rows) {
    cells[row.seq][row.pos] = row.token;
    if (!row.logits) continue;
    if (llama_token t = script.next(cells[row.seq], row.pos); t != LLAMA_TOKEN_NULL) llama_get_logits_ith(ctx, i)[t] = 100;
  }
  charge(began, rows.size(), batchPrice(rows, llama_model_is_hybrid(model)));
  return 0;
}

void llama_memory_clear(llama_memory_t memory, bool data) {
  REAL(llama_memory_clear);
  cells.clear();
  real(memory, data);
}

bool llama_memory_seq_rm(llama_memory_t memory, llama_seq_id seq, llama_pos from, llama_pos to) {
  REAL(llama_memory_seq_rm);
  if (!real(memory, seq, from, to)) return false;
  for (auto &[id, held] : cells) {
    auto [first, last] = range(id, from, to);
    if (seq < 0 || id == seq) held.erase(first, last);
  }
  return true;
}

void llama_memory_seq_cp(llama_memory_t memory, llama_seq_id source, llama_seq_id target, llama_pos from, llama_pos to) {
  REAL(llama_memory_seq_cp);
  auto [first, last] = range(source, from, to);
  if (source != target) cells[target].insert(first, last);
  real(memory, source, target, from, to);
}

size_t llama_state_seq_get_size_ext(llama_context *ctx, llama_seq_id seq, llama_state_seq_flags flags) {
  return measure(ctx, seq, flags).total();
}

size_t llama_state_seq_get_data_ext(llama_context *ctx, uint8_t *state, size_t room, llama_seq_id seq, llama_state_seq_flags flags) {
  REAL(llama_state_seq_get_data_ext);
  auto began = Clock::now();
  Footer footer = measure(ctx, seq, flags);
  if (room < footer.total() || real(ctx, state, footer.size, seq, flags) != footer.size) return 0;
  auto held = cells[seq].begin();
  for (size_t i = 0; i < footer.cells; i++, ++held) {
    Cell cell{held->first, held->second};
    memcpy(state + footer.size + i * sizeof cell, &cell, sizeof cell);
  }
  memcpy(state + footer.total() - sizeof footer, &footer, sizeof footer);
  charge(began, 0, footer.price());
  return footer.total();
}

size_t llama_state_seq_set_data_ext(llama_context *ctx, const uint8_t *state, size_t size, llama_seq_id seq, llama_state_seq_flags flags) {
  REAL(llama_state_seq_set_data_ext);
  auto began = Clock::now();
  Footer footer;
  if (size < sizeof footer) return 0;
  memcpy(&footer, state + size - sizeof footer, sizeof footer);
  if (footer.total() != size || !real(ctx, state, footer.size, seq, flags)) return 0;
  auto &held = cells[seq];
  if (coversCells(ctx, flags)) held.clear();
  for (size_t i = 0; i < footer.cells; i++) {
    Cell cell;
    memcpy(&cell, state + footer.size + i * sizeof cell, sizeof cell);
    held.emplace_hint(held.end(), cell.pos, cell.token);
  }
  charge(began, 0, footer.price());
  return size;
}
