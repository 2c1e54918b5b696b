/* Loading a model and predicting with it, from C99 or from any language that can call C.
 *
 * A function that can fail returns a status, and lindep_last_error then gives the cause. All text
 * is UTF-8, and ends with a zero. A model never changes, so threads can share it.
 */
#ifndef LINDEP_LINDEP_H
#define LINDEP_LINDEP_H

#include <stddef.h>
#include <stdint.h>

#include "lindep/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(performance-enum-size): C99 cannot choose the size of an enumeration. */

typedef enum LindepStatus {
  LINDEP_OK = 0,
  LINDEP_INVALID = 1,    /* Bad input, or a model file that is cut, altered or too new. */
  LINDEP_FILE_ERROR = 2, /* The file cannot be read. */
  LINDEP_TOO_LARGE = 3,  /* There is not enough memory, or the input passes a limit of size. */
  LINDEP_FAILED = 4      /* Any other failure. */
} LindepStatus;

/* The cause of this thread's last failure. It stays valid until its next one. */
LINDEP_API const char* lindep_last_error(void);

/* The release, such as "0.3.0". */
LINDEP_API const char* lindep_version(void);

/* Models */

typedef struct LindepModel LindepModel;

/* Each sets *model, which is NULL after a failure. On Windows the path is UTF-8. The bytes are not
 * needed after the call. */
LINDEP_API LindepStatus lindep_load(const char* path, LindepModel** model);
LINDEP_API LindepStatus lindep_from_bytes(const void* bytes, size_t size, LindepModel** model);

/* Does nothing for NULL. */
LINDEP_API void lindep_free(LindepModel* model);

/* Names. They stay valid as long as their model does. */

/* A model's lists: the columns of a row, the classes, and the views that contribute to a score. */
enum { LINDEP_INPUTS = 1, LINDEP_CLASSES = 2, LINDEP_VIEWS = 3 };

LINDEP_API LindepStatus lindep_count(const LindepModel* model, int list, int64_t* count);

/* A column that was fitted without a name gives "". A label gives its text, such as "7". */
LINDEP_API LindepStatus lindep_name(const LindepModel* model, int list, int64_t position,
                                    const char** name);

/* Fails unless exactly one item of the list has that name. */
LINDEP_API LindepStatus lindep_find(const LindepModel* model, int list, const char* name,
                                    int64_t* position);

enum { LINDEP_NUMBER = 1, LINDEP_LEVEL = 2, LINDEP_DATE = 3, LINDEP_DURATION = 4 };

typedef struct LindepColumn {
  int32_t kind;     /* One of the four above. */
  int32_t is_read;  /* If 0, the column's values change no result. */
  int64_t n_levels; /* Zero unless the kind is LINDEP_LEVEL. */
} LindepColumn;

LINDEP_API LindepStatus lindep_describe(const LindepModel* model, int64_t column,
                                        LindepColumn* description);

LINDEP_API LindepStatus lindep_level_name(const LindepModel* model, int64_t column, int64_t code,
                                          const char** name);

/* The number to put in a column for a text: a level, a date such as "2024-01-31T09:30:00+01:00", a
 * duration such as "P2DT3H", or a number. It is NaN, a missing value, for "" and for a level that
 * the fit did not see. A level's accents must be composed (NFC). */
LINDEP_API LindepStatus lindep_to_number(const LindepModel* model, int64_t column, const char* text,
                                         double* number);

/* Prediction */

enum { LINDEP_FLOAT = 1, LINDEP_DOUBLE = 2, LINDEP_INT32 = 3, LINDEP_INT64 = 4 };

/* NOLINTEND(performance-enum-size) */

/* The caller's numbers, a row after another. NaN is a missing value.
 *
 * Dense rows leave the last three fields zero. Sparse rows are CSR: row i has the values from
 * starts[i] to starts[i + 1], `indices` has their columns, and all its other columns are zero. */
typedef struct LindepRows {
  int64_t n_rows;
  int64_t n_columns;
  const void* values;
  int32_t value_type; /* LINDEP_FLOAT or LINDEP_DOUBLE. */
  int32_t index_type; /* LINDEP_INT32 or LINDEP_INT64, for both of the next two. */
  const void* starts;
  const void* indices;
} LindepRows;

/* Working memory for one thread at a time. With that of its model, a single row is predicted
 * without an allocation or a lock. The functions below also take NULL in its place. */
typedef struct LindepScratch LindepScratch;

LINDEP_API LindepStatus lindep_new_scratch(const LindepModel* model, LindepScratch** scratch);
LINDEP_API void lindep_free_scratch(LindepScratch* scratch);

/* Writes each row's label, as a position among the classes. */
LINDEP_API LindepStatus lindep_labels(const LindepModel* model, LindepRows rows, int32_t* out,
                                      LindepScratch* scratch);

/* Each writes a value for each row and class, a row after another. */
LINDEP_API LindepStatus lindep_scores(const LindepModel* model, LindepRows rows, double* out,
                                      LindepScratch* scratch);
LINDEP_API LindepStatus lindep_probabilities(const LindepModel* model, LindepRows rows, double* out,
                                             LindepScratch* scratch);

/* Writes 0 or 1 for each row and class. A row's set holds its class about as often as `coverage`
 * says, and may be empty. The fit must have had held-out scores, and enough of them. */
LINDEP_API LindepStatus lindep_prediction_sets(const LindepModel* model, LindepRows rows,
                                               double coverage, uint8_t* out,
                                               LindepScratch* scratch);

/* For the default model, writes each row's share of the held-out training rows that look less
 * strange. */
LINDEP_API LindepStatus lindep_novelty(const LindepModel* model, LindepRows rows, double* out,
                                       LindepScratch* scratch);

/* For two classes, writes each row's log odds of the second, without the training priors. If
 * Python's pos_label is the first class, its ratios have the opposite sign. */
LINDEP_API LindepStatus lindep_log_likelihood_ratios(const LindepModel* model, LindepRows rows,
                                                     double* out, LindepScratch* scratch);

/* Writes what each view adds to each score, as rows by views by classes. It allocates. */
LINDEP_API LindepStatus lindep_contributions(const LindepModel* model, LindepRows rows,
                                             double* out);

/* Writes a value for each class. With the sum of a row's contributions, they make its scores. */
LINDEP_API LindepStatus lindep_intercepts(const LindepModel* model, double* out);

#ifdef __cplusplus
}
#endif

#endif
