/* lindep/lindep.h from C99, against the scores that earlier releases recorded for their files. */
#include <lindep/lindep.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == LINDEP_OK)
#define REFUSED(call, cause) CHECK((call) == LINDEP_INVALID && strstr(lindep_last_error(), cause))
#define FILES(name)                                                           \
  LINDEP_TEST_DATA "/" name ".lindep", LINDEP_TEST_DATA "/" name ".rows.txt", \
      LINDEP_TEST_DATA "/" name ".scores.txt"

#define MOST 4096 /* Numbers in any array below. */

static double rounding = 1e-9;
static const char* const kPool = LINDEP_TEST_DATA "/version2/pool.lindep";

static void check(int condition, const char* text, int line) {
  if (condition) return;
  fprintf(stderr, "line %d: %s\nThe last error: %s\n", line, text, lindep_last_error());
  exit(EXIT_FAILURE);
}

/* The bytes stay valid until the next call. */
static const char* read_file(const char* path, size_t* size) {
  static char bytes[1 << 18];
  FILE* file = fopen(path, "rb");
  CHECK(file != NULL);
  *size = fread(bytes, 1, sizeof(bytes) - 1, file);
  CHECK(feof(file) && fclose(file) == 0);
  bytes[*size] = '\0';
  return bytes;
}

static int64_t read_numbers(const char* path, double* numbers) {
  size_t size = 0;
  const char* text = read_file(path, &size);
  int64_t n = 0;
  for (char* end = NULL; n < MOST; text = end, ++n) {
    numbers[n] = strtod(text, &end);
    if (end == text) break;
  }
  CHECK(0 < n && n < MOST);
  return n;
}

static int are_close(const double* a, const double* b, int64_t n, double tolerance) {
  while (n > 0 && fabs(a[n - 1] - b[n - 1]) <= tolerance) --n;
  return n == 0;
}

static void test_sparse_rows(const LindepModel* model, LindepRows rows, const double* expected,
                             int64_t n_scores) {
  static double values[MOST], found[MOST];
  static int32_t starts[MOST], indices[MOST];
  const double* cells = rows.values;
  int32_t end = 0;
  for (int64_t i = 0; i < rows.n_rows; starts[++i] = end) {
    for (int32_t k = 0; k < rows.n_columns; ++k, ++cells) {
      if (*cells == 0) continue;
      values[end] = *cells;
      indices[end++] = k;
    }
  }
  const LindepRows sparse = {rows.n_rows,  rows.n_columns, values, LINDEP_DOUBLE,
                             LINDEP_INT32, starts,         indices};
  OK(lindep_scores(model, sparse, found, NULL));
  CHECK(are_close(found, expected, n_scores, rounding));
  indices[0] = (int32_t)rows.n_columns;
  REFUSED(lindep_scores(model, sparse, found, NULL), "has the index");
}

static void test_recorded(const char* path, const char* rows_path, const char* scores_path,
                          int reads_features) {
  static double cells[MOST], expected[MOST], found[MOST], terms[MOST];
  const int64_t n_cells = read_numbers(rows_path, cells);
  const int64_t n_scores = read_numbers(scores_path, expected);
  size_t size = 0;
  const char* bytes = read_file(path, &size);
  LindepModel* model = NULL;
  LindepScratch* scratch = NULL;
  int64_t width = 0, n_classes = 0, n_views = 0;
  OK(lindep_from_bytes(bytes, size, &model));
  OK(lindep_new_scratch(model, &scratch));
  OK(lindep_count(model, LINDEP_INPUTS, &width));
  OK(lindep_count(model, LINDEP_CLASSES, &n_classes));
  OK(lindep_count(model, LINDEP_VIEWS, &n_views));

  const LindepRows rows = {
      .n_rows = n_cells / width, .n_columns = width, .values = cells, .value_type = LINDEP_DOUBLE};
  CHECK(rows.n_rows * n_classes == n_scores);
  OK(lindep_scores(model, rows, found, scratch));
  CHECK(are_close(found, expected, n_scores, rounding));
  if (reads_features) test_sparse_rows(model, rows, expected, n_scores);

  for (int64_t i = 0; i < rows.n_rows; ++i) {
    const double* scores = &expected[i * n_classes];
    LindepRows row = rows;
    row.n_rows = 1;
    row.values = &cells[i * width];
    int32_t label = -1;
    OK(lindep_labels(model, row, &label, scratch));
    for (int64_t l = 0; l < n_classes; ++l) CHECK(scores[l] <= scores[label] + rounding);
    OK(lindep_intercepts(model, found));
    OK(lindep_contributions(model, row, terms));
    for (int64_t at = 0; at < n_views * n_classes; ++at) found[at % n_classes] += terms[at];
    CHECK(are_close(found, scores, n_classes, rounding));
  }
  lindep_free_scratch(scratch);
  lindep_free(model);
}

static void test_bad_files(void) {
  size_t size = 0;
  const char* bytes = read_file(kPool, &size);
  LindepModel* model = (LindepModel*)&size;
  REFUSED(lindep_from_bytes(bytes, size - 1, &model), "model file");
  CHECK(model == NULL);
  CHECK(lindep_load(LINDEP_TEST_DATA "/absent", &model) == LINDEP_FILE_ERROR);
  CHECK(strstr(lindep_last_error(), "absent") != NULL);
  REFUSED(lindep_load(NULL, &model), "'path' is null");
  REFUSED(lindep_load(kPool, NULL), "'model' is null");
  lindep_free(NULL);
}

static void test_bad_arguments(const LindepModel* model) {
  static float cells[MOST];
  static double out[MOST];
  const char* name = NULL;
  LindepColumn column;
  LindepRows rows = {.n_rows = 1, .n_columns = 1, .values = cells};
  REFUSED(lindep_scores(model, rows, out, NULL), "value_type");
  rows.value_type = LINDEP_FLOAT;
  REFUSED(lindep_scores(model, rows, out, NULL), "has 1 columns");
  OK(lindep_count(model, LINDEP_INPUTS, &rows.n_columns));
  OK(lindep_scores(model, rows, out, NULL));
  REFUSED(lindep_scores(NULL, rows, out, NULL), "'model' is null");
  REFUSED(lindep_scores(model, rows, NULL, NULL), "is null");
  REFUSED(lindep_log_likelihood_ratios(model, rows, out, NULL), "two classes");
  REFUSED(lindep_name(model, LINDEP_CLASSES, -1, &name), "no position -1");
  REFUSED(lindep_name(model, 0, 0, &name), "the list must be");
  REFUSED(lindep_describe(model, rows.n_columns, &column), "no column");
  REFUSED(lindep_level_name(model, 0, INT64_MAX, &name), "no level");
  rows.n_rows = -1;
  REFUSED(lindep_contributions(model, rows, out), "-1 rows");
  rows.n_rows = INT64_MAX;
  CHECK(lindep_scores(model, rows, out, NULL) == LINDEP_TOO_LARGE);
  rows.starts = cells;
  REFUSED(lindep_scores(model, rows, out, NULL), "index_type");
}

static void* fail_elsewhere(void* unused) {
  CHECK(strlen(lindep_last_error()) == 0);
  REFUSED(lindep_count(NULL, LINDEP_INPUTS, NULL), "is null");
  return unused;
}

static void test_each_thread_has_its_message(const LindepModel* model) {
  int64_t position = 0;
  REFUSED(lindep_find(model, LINDEP_VIEWS, "smell", &position), "no view is named 'smell'");
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  CHECK(strstr(lindep_last_error(), "smell") != NULL);
}

int main(void) {
  test_recorded(FILES("version1/exact"), 1);
  test_recorded(FILES("version1/tables"), 1);
  test_recorded(FILES("version1/lcdm"), 0);
  test_recorded(FILES("version2/pool"), 1);
  test_recorded(FILES("version2/ranks"), 1);
  test_recorded(FILES("version2/blend"), 0);
  test_recorded(FILES("version2/lcdm"), 0);
  test_recorded(FILES("version3/pool"), 1);
  test_recorded(FILES("version3/table"), 1);
  test_recorded(FILES("version3/tall"), 1);
  test_recorded(FILES("version3/words"), 1);
  test_recorded(FILES("version3/votes"), 1);
  test_recorded(FILES("version3/signature"), 1);
  test_recorded(FILES("version3/blend"), 0);
  test_recorded(FILES("version3/lcdm"), 0);
  rounding = 1e-4;
  test_recorded(FILES("version3/single"), 1);
  test_bad_files();
  LindepModel* model = NULL;
  OK(lindep_load(kPool, &model));
  test_bad_arguments(model);
  test_each_thread_has_its_message(model);
  lindep_free(model);
  return EXIT_SUCCESS;
}
