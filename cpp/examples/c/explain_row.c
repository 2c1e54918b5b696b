/* explain_row MODEL [COLUMN=VALUE ...]: prints a row's label and its probability, and then what
 * each view adds to that label's score. A column that is not given is missing.
 *
 *     cc explain_row.c $(pkg-config --cflags --libs lindep-runtime) -o explain_row
 */
#include <lindep/lindep.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void stop(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(EXIT_FAILURE);
}

static void check(LindepStatus status) {
  if (status != LINDEP_OK) stop(lindep_last_error());
}

static int64_t count(const LindepModel* model, int list) {
  int64_t n = 0;
  check(lindep_count(model, list, &n));
  return n;
}

static const char* name(const LindepModel* model, int list, int64_t position) {
  const char* text = NULL;
  check(lindep_name(model, list, position, &text));
  return text;
}

static double* new_numbers(int64_t n) {
  double* numbers = malloc((size_t)n * sizeof(double));
  if (numbers == NULL) stop("out of memory");
  return numbers;
}

int main(int argc, char** argv) {
  const char* usage = "usage: explain_row MODEL [COLUMN=VALUE ...]";
  if (argc < 2) stop(usage);
  LindepModel* model = NULL;
  check(lindep_load(argv[1], &model));
  const int64_t n_inputs = count(model, LINDEP_INPUTS);
  const int64_t n_classes = count(model, LINDEP_CLASSES);
  const int64_t n_views = count(model, LINDEP_VIEWS);

  double* cells = new_numbers(n_inputs);
  for (int64_t k = 0; k < n_inputs; ++k) cells[k] = NAN;
  for (int i = 2; i < argc; ++i) {
    char* equals = strchr(argv[i], '=');
    if (equals == NULL) stop(usage);
    *equals = '\0';
    int64_t column = 0;
    check(lindep_find(model, LINDEP_INPUTS, argv[i], &column));
    check(lindep_to_number(model, column, equals + 1, &cells[column]));
  }

  const LindepRows row = {
      .n_rows = 1, .n_columns = n_inputs, .values = cells, .value_type = LINDEP_DOUBLE};
  int32_t label = 0;
  double* probabilities = new_numbers(n_classes);
  double* contributions = new_numbers(n_views * n_classes);
  check(lindep_labels(model, row, &label, NULL));
  check(lindep_probabilities(model, row, probabilities, NULL));
  check(lindep_contributions(model, row, contributions));
  printf("%s %.6f\n", name(model, LINDEP_CLASSES, label), probabilities[label]);
  for (int64_t v = 0; v < n_views; ++v)
    printf("%s %+.6f\n", name(model, LINDEP_VIEWS, v), contributions[v * n_classes + label]);

  free(contributions);
  free(probabilities);
  free(cells);
  lindep_free(model);
  return EXIT_SUCCESS;
}
