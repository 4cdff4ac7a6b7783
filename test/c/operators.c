// Each operator and each of its options arrive. test/unit has their numerics.

#include "support.h"

#include <math.h>

/// Logits whose softmax is 1/4 and 3/4, and then 1/2 and 1/2.
static nereid_tensor *two_rows(void) { return matrix(f32, 2, 2, (float[]){0, logf(3), 1, 1}); }

static nereid_tensor *three_rows(void) { return matrix(f32, 3, 2, (float[]){3, 4, 1, 8, 5, 6}); }

static void test_softmax(void) {
  nereid_tensor *x = two_rows(), *y = matrix(f32, 2, 2, NULL), *x_grad = matrix(f32, 2, 2, NULL);
  nereid_tensor *y_grad = matrix(f32, 2, 2, (float[]){1, 0, 0, 2});
  OK(nereid_softmax(stream, x, y, NULL));
  HOLDS(y, 0.25, 0.75, 0.5, 0.5);
  OK(nereid_softmax_backward(stream, y, y_grad, x_grad, NULL));
  HOLDS(x_grad, 0.1875, -0.1875, -0.5, 0.5);

  nereid_softmax_options options = {.size = sizeof options, .scale = nereid_int_value(2), .log = 1};
  OK(nereid_softmax(stream, x, y, &options));
  HOLDS(y, log(0.1), log(0.9), log(0.5), log(0.5));
  options = (nereid_softmax_options){.size = sizeof options, .dim = nereid_int_value(0)};
  OK(nereid_softmax(stream, y_grad, y, &options));
  HOLDS(y, 0.731059, 0.119203, 0.268941, 0.880797);

  options.dim = nereid_int_value(2);
  FAILS(INDEX, "2", nereid_softmax(stream, x, y, &options));
  options.dim = nereid_int_value(INT64_C(1) << 32);
  FAILS(VALUE, "'dim' can't be", nereid_softmax(stream, x, y, &options));
  options.dim = nereid_float_value(0);
  FAILS(TYPE, "'dim' must be an integer",
        nereid_softmax_backward(stream, y, y_grad, x_grad, &options));
  NEEDS(stream, nereid_softmax(NULL, x, y, NULL));
  NEEDS(input, nereid_softmax(stream, NULL, y, NULL));
  NEEDS(output, nereid_softmax(stream, x, NULL, NULL));
  NEEDS(input_grad, nereid_softmax_backward(stream, y, y_grad, NULL, NULL));
}

static void test_embedding(void) {
  nereid_tensor *table = three_rows(), *ids = vector(i32, 3, (int32_t[]){2, 0, 2});
  nereid_tensor *out = matrix(f32, 3, 2, NULL), *table_grad = matrix(f32, 3, 2, NULL);
  OK(nereid_embedding(stream, table, ids, out, NULL));
  HOLDS(out, 5, 6, 3, 4, 5, 6);
  OK(nereid_embedding_backward(stream, out, ids, table_grad, NULL));
  HOLDS(table_grad, 3, 4, 0, 0, 10, 12);
  nereid_embedding_options options = {
      .size = sizeof options, .padding_idx = nereid_int_value(0), .scale_grad_by_freq = 1};
  OK(nereid_embedding_backward(stream, out, ids, table_grad, &options));
  HOLDS(table_grad, 0, 0, 0, 0, 5, 6);

  options = (nereid_embedding_options){
      .size = sizeof options, .first_row = 1, .total_rows = nereid_int_value(4)};
  OK(nereid_embedding(stream, table, ids, out, &options));
  HOLDS(out, 1, 8, 0, 0, 1, 8);
  options = (nereid_embedding_options){.size = sizeof options, .max_norm = nereid_float_value(1)};
  OK(nereid_embedding(stream, three_rows(), ids, out, &options));
  HOLDS(out, 5 / sqrt(61), 6 / sqrt(61), 0.6, 0.8, 5 / sqrt(61), 6 / sqrt(61));
  options.norm_type = INFINITY;
  OK(nereid_embedding(stream, three_rows(), ids, out, &options));
  HOLDS(out, 5 / 6.0, 1, 0.75, 1, 5 / 6.0, 1);
  options = (nereid_embedding_options){.size = sizeof options, .bits = 3};
  FAILS(VALUE, "bits", nereid_embedding(stream, table, ids, out, &options));

  NEEDS(ids, nereid_embedding(stream, table, NULL, out, NULL));
  NEEDS(table_grad, nereid_embedding_backward(stream, out, ids, NULL, NULL));
}

static void test_bags(void) {
  nereid_tensor *table = three_rows(), *out = matrix(f32, 2, 2, NULL);
  nereid_tensor *grad = matrix(f32, 2, 2, (float[]){1, 1, 2, 2}),
                *table_grad = matrix(f32, 3, 2, NULL);
  nereid_bags bags = {.size = sizeof bags,
                      .ids = vector(i64, 3, (int64_t[]){0, 1, 2}),
                      .offsets = vector(i64, 3, (int64_t[]){0, 2, 3}),
                      .include_last_offset = 1};
  OK(nereid_embedding_bag(stream, table, &bags, out, NULL));
  HOLDS(out, 2, 6, 5, 6);
  bags.mode = NEREID_POOLING_MAX;
  bags.choices = matrix(i32, 2, 2, NULL);
  OK(nereid_embedding_bag(stream, table, &bags, out, NULL));
  HOLDS(out, 3, 8, 5, 6);
  OK(nereid_embedding_bag_backward(stream, grad, &bags, table_grad, NULL));
  HOLDS(table_grad, 1, 0, 0, 1, 2, 2);
  bags.mode = NEREID_POOLING_SUM;
  bags.choices = NULL;
  nereid_tensor *weights_grad = vector(f32, 3, NULL);
  bags.weights = vector(f32, 3, (float[]){1, 2, 3});
  OK(nereid_embedding_bag(stream, table, &bags, out, NULL));
  HOLDS(out, 5, 20, 15, 18);
  OK(nereid_embedding_bag_weights_backward(stream, table, grad, &bags, weights_grad, NULL));
  HOLDS(weights_grad, 7, 9, 22);

  // The rows' gradients are 1, 2 and 6.
  nereid_step step = {.size = sizeof step, .rate = nereid_float_value(0.5)};
  OK(nereid_embedding_bag_step(stream, table, grad, &bags, &step, NULL));
  HOLDS(table, 2.5, 3.5, 0, 7, 2, 3);
  step.rate = nereid_tensor_value(scalar(f32, &(float){2}));
  step.state = vector(f32, 3, NULL);
  step.epsilon = nereid_int_value(2);
  OK(nereid_embedding_bag_step(stream, table, grad, &bags, &step, NULL));
  HOLDS(step.state, 1, 4, 36);
  HOLDS(table, 2.5 - 2 / 3.0, 3.5 - 2 / 3.0, -1, 6, 0.5, 1.5);

  step.seed = nereid_float_value(1);
  FAILS(TYPE, "'seed' must be an integer",
        nereid_embedding_bag_step(stream, table, grad, &bags, &step, NULL));
  step.rate.kind = NEREID_VALUE_OMITTED;
  FAILS(TYPE, "'rate' is missing",
        nereid_embedding_bag_step(stream, table, grad, &bags, &step, NULL));
  NEEDS(step, nereid_embedding_bag_step(stream, table, grad, &bags, NULL, NULL));
  NEEDS(bags, nereid_embedding_bag(stream, table, NULL, out, NULL));
  NEEDS(grad, nereid_embedding_bag_backward(stream, NULL, &bags, table_grad, NULL));
  NEEDS(weights_grad,
        nereid_embedding_bag_weights_backward(stream, table, grad, &bags, NULL, NULL));
  bags.mode = 3;
  FAILS(VALUE, "'mode' is 3, and must be from 0 to 2",
        nereid_embedding_bag(stream, table, &bags, out, NULL));
  bags.ids = NULL;
  NEEDS(ids, nereid_embedding_bag(stream, table, &bags, out, NULL));
}

static void test_tables(void) {
  const int64_t shapes[] = {2, 1, 1, 3};
  nereid_tables *tables;
  NEEDS(stream, nereid_tables_create(NULL, shapes, 2, &tables));
  NEEDS(shapes, nereid_tables_create(stream, NULL, 2, &tables));
  NEEDS(tables, nereid_tables_create(stream, shapes, 2, NULL));
  OK(nereid_tables_create(stream, shapes, 2, &tables));
  nereid_tensor *out = matrix(f32, 1, 4, NULL);
  nereid_bags bags = {
      .size = sizeof bags, .ids = matrix(i32, 2, 1, (int32_t[]){1, 0}), .tables = tables};
  OK(nereid_embedding_bag(stream, vector(f32, 5, (float[]){1, 2, 3, 4, 5}), &bags, out, NULL));
  HOLDS(out, 2, 3, 4, 5);
  nereid_tables_destroy(tables);
}

static void test_losses(void) {
  nereid_tensor *logits = two_rows(), *targets = vector(i64, 2, (int64_t[]){0, 1});
  nereid_tensor *loss = scalar(f32, NULL), *losses = vector(f32, 2, NULL),
                *one = scalar(f32, &(float){1});
  nereid_tensor *saved = matrix(f32, 3, 4, NULL), *grad = matrix(f32, 2, 2, NULL);
  OK(nereid_cross_entropy(stream, logits, targets, loss, saved, NULL));
  HOLDS(loss, log(8) / 2);
  OK(nereid_cross_entropy_backward(stream, logits, targets, saved, one, grad, NULL));
  HOLDS(grad, -0.375, 0.375, 0.25, -0.25);

  nereid_loss_options options = {.size = sizeof options,
                                 .class_weights = vector(f32, 2, (float[]){1, 3}),
                                 .ignore_index = nereid_int_value(0),
                                 .reduction = NEREID_REDUCTION_NONE};
  OK(nereid_cross_entropy(stream, logits, targets, losses, saved, &options));
  HOLDS(losses, 0, 3 * log(2));
  options = (nereid_loss_options){
      .size = sizeof options, .label_smoothing = 1, .reduction = NEREID_REDUCTION_SUM};
  OK(nereid_cross_entropy(stream, logits, targets, loss, saved, &options));
  HOLDS(loss, log(16 / 3.0) / 2 + log(2));

  // Each row's two logits are equal, which keeps all products exact.
  nereid_tensor *hidden = matrix(f32, 2, 2, (float[]){1, 1, 2, 2}),
                *weight_grad = matrix(f32, 2, 2, NULL);
  nereid_tensor *weight = matrix(f32, 2, 2, (float[]){1, 0, 0, 1});
  OK(nereid_linear_cross_entropy(stream, hidden, weight, targets, loss, saved, NULL));
  HOLDS(loss, log(2));
  OK(nereid_linear_cross_entropy_backward(stream, hidden, weight, targets, saved, one, grad, NULL,
                                          NULL));
  HOLDS(grad, -0.25, 0.25, 0.25, -0.25);
  OK(nereid_linear_cross_entropy_backward(stream, hidden, weight, targets, saved, one, NULL,
                                          weight_grad, NULL));
  HOLDS(weight_grad, 0.25, 0.25, -0.25, -0.25);

  options.reduction = -1;
  FAILS(VALUE, "'reduction' is -1",
        nereid_cross_entropy(stream, logits, targets, loss, saved, &options));
  NEEDS(saved, nereid_cross_entropy(stream, logits, targets, loss, NULL, NULL));
  NEEDS(loss_grad, nereid_cross_entropy_backward(stream, logits, targets, saved, NULL, grad, NULL));
  NEEDS(weight, nereid_linear_cross_entropy(stream, hidden, NULL, targets, loss, saved, NULL));
  NEEDS(hidden, nereid_linear_cross_entropy_backward(stream, NULL, weight, targets, saved, one,
                                                     grad, NULL, NULL));
}

static void test_sampling(void) {
  // The last of 32 classes is barely the likeliest, so a draw from all would seldom find it.
  float nearly_flat[2][32] = {{0}};
  nearly_flat[0][31] = nearly_flat[1][31] = 0.25f;
  nereid_tensor *logits = matrix(f32, 2, 32, nearly_flat),
                *random = vector(i64, 2, (int64_t[]){5, 0});
  const nereid_sample_options greedy[] = {
      {.size = sizeof greedy[0], .temperature = nereid_int_value(0)},
      {.size = sizeof greedy[0], .top_k = nereid_tensor_value(vector(i64, 2, (int64_t[]){1, 1}))},
      {.size = sizeof greedy[0], .top_p = nereid_float_value(0.01)},
      {.size = sizeof greedy[0], .min_p = nereid_float_value(0.9), .no_advance = 1},
  };
  nereid_tensor *tokens = NULL;
  for (size_t i = 0; i < COUNT(greedy); ++i) {
    tokens = vector(i64, 2, NULL);
    OK(nereid_sample(stream, logits, random, tokens, &greedy[i]));
    HOLDS(tokens, 31, 31);
  }
  HOLDS(random, 5, 3);
  OK(nereid_sample(stream, matrix(f32, 2, 2, (float[]){0, 99, 99, 0}), random, tokens, NULL));
  HOLDS(tokens, 1, 0);

  nereid_sample_options wrong = {.size = sizeof wrong, .top_p = {.kind = NEREID_VALUE_NONE}};
  FAILS(TYPE, "'top_p' must be a number", nereid_sample(stream, logits, random, tokens, &wrong));
  NEEDS(random, nereid_sample(stream, logits, NULL, tokens, NULL));
}

static void test_bad_ids(void) {
  nereid_tensor *table = three_rows(), *out = matrix(f32, 3, 2, NULL);
  nereid_tensor *bad = vector(i32, 3, (int32_t[]){7, 1, -9}), *counter = scalar(i64, NULL);
  nereid_stream *counting;
  FAILS(INDEX, "", settled(nereid_embedding(stream, table, bad, out, NULL)));
  OK(nereid_stream_counting_bad_ids(stream, counter, &counting));
  OK(nereid_embedding(counting, table, bad, out, NULL));
  HOLDS(out, 0, 0, 1, 8, 0, 0);
  HOLDS(counter, 2);
  nereid_stream_destroy(counting);

  FAILS(VALUE, "one i64", nereid_stream_counting_bad_ids(stream, bad, &counting));
  NEEDS(stream, nereid_stream_counting_bad_ids(NULL, counter, &counting));
  NEEDS(counter, nereid_stream_counting_bad_ids(stream, NULL, &counting));
}

void test_operators(void) {
  test_softmax();
  test_embedding();
  test_bags();
  test_tables();
  test_losses();
  test_sampling();
  test_bad_ids();
}
