// lindep_latency MODEL ROWS N_FLOATS [LIB_LIGHTGBM BOOSTER]: times the probabilities of each row in
// a file of doubles, alone and as one batch. Beside them it times a plain pass over so many floats,
// and LightGBM's path for single rows. It prints microseconds, as JSON.
//
// The contestants take turns, and each one's best round counts, so a busy spell favours none.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <lindep/model.hpp>
#include <numeric>

namespace {

using lindep::Index;

constexpr int kRounds = 15;

double wall_time() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(now).count();
}

// For calls that are long enough to be interrupted. It is too slow to read for the others.
double processor_time() { return 1e6 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Contestant {
  const char* name;
  Index n_calls;  // In a round.
  std::function<void(Index)> call;
  double (*now)() = wall_time;
  std::vector<double> medians{}, all{};

  void run_round() {
    for (Index i = 0; i < n_calls; ++i) {
      const double start = now();
      call(i);
      all.push_back(now() - start);
    }
    std::sort(all.end() - n_calls, all.end());
    medians.push_back(*(all.end() - n_calls + n_calls / 2));
  }
};

// With enough separate sums that only the memory limits it.
[[gnu::noinline]] float plain_pass(const std::vector<float>& values) {
  std::array<float, 64> sums{};
  for (std::size_t i = 0; i + sums.size() <= values.size(); i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[i + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

std::vector<double> read_doubles(const char* path) {
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  return values;
}

// The signatures and the codes are those of LightGBM 4's c_api.h.
std::function<void(const double*, double*)> load_lightgbm(const char* library, const char* file,
                                                          int width) {
  constexpr int kProbabilities = 0, kDoubles = 1, kAllTrees = -1;
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  const auto load = reinterpret_cast<int (*)(const char*, int*, void**)>(
      dlsym(handle, "LGBM_BoosterCreateFromModelfile"));
  const auto prepare =
      reinterpret_cast<int (*)(void*, int, int, int, int, int, const char*, void**)>(
          dlsym(handle, "LGBM_BoosterPredictForMatSingleRowFastInit"));
  const auto predict = reinterpret_cast<int (*)(void*, const void*, std::int64_t*, double*)>(
      dlsym(handle, "LGBM_BoosterPredictForMatSingleRowFast"));
  int n_iterations = 0;
  void* booster = nullptr;
  void* setup = nullptr;
  if (load(file, &n_iterations, &booster) != 0 ||
      prepare(booster, kProbabilities, 0, kAllTrees, kDoubles, width, "num_threads=1", &setup) != 0)
    throw std::runtime_error("LightGBM cannot load its model");
  return [=](const double* row, double* out) {
    std::int64_t n_written = 0;
    if (predict(setup, row, &n_written, out) != 0) throw std::runtime_error("LightGBM failed");
  };
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 6)
    throw std::invalid_argument("usage: lindep_latency MODEL ROWS N_FLOATS [LIB_LIGHTGBM BOOSTER]");
  const auto model = lindep::Model::load(argv[1]);
  const std::vector<double> rows = read_doubles(argv[2]);
  const std::vector<float> floats(std::stoul(argv[3]), 1);
  const Index width = model.n_inputs();
  const Index n_rows = static_cast<Index>(rows.size()) / width;
  std::vector<double> out(n_rows * model.n_classes());
  lindep::Scratch scratch(model);
  lindep::Control control;
  control.scratch = &scratch;

  const auto predict = [&](Index first, Index count) {
    model.probabilities(lindep::row_major(&rows[first * width], count, width), out.data(), control);
  };
  std::vector<Contestant> contestants{
      {"row", n_rows, [&](Index i) { predict(i, 1); }},
      {"batch", 3, [&](Index) { predict(0, n_rows); }, processor_time},
      {"pass", 50, [&](Index) { out[0] = plain_pass(floats); }}};
  if (argc == 6) {
    const auto peer = load_lightgbm(argv[4], argv[5], static_cast<int>(width));
    contestants.push_back(
        {"lightgbm", n_rows, [&, peer](Index i) { peer(&rows[i * width], out.data()); }});
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Contestant& contestant : contestants) contestant.run_round();
  }
  std::printf("{");
  for (const Contestant& each : contestants)
    std::printf("\"%s\": %g, ", each.name,
                *std::min_element(each.medians.begin(), each.medians.end()));
  std::vector<double>& alone = contestants.front().all;
  std::sort(alone.begin(), alone.end());
  std::printf("\"slow row\": %g}\n", alone[alone.size() * 99 / 100]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
