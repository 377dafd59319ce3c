/* Hand-written overflow checks. Each name states what the function must compute. */
#include <stdbool.h>
#include <stdint.h>

/* The flag is returned, and the value goes through a pointer. */
bool i32_add_i32(int32_t a, int32_t b, int32_t *out) {
  if (b > 0 ? a > INT32_MAX - b : a < INT32_MIN - b) return true;
  *out = a + b;
  return false;
}

bool i64_mul_u32(int64_t a, uint32_t b, int64_t *out) {
  return __builtin_mul_overflow(a, b, out);
}

/* This one signals by never returning. */
int64_t i64_div_i64(int64_t a, int64_t b) {
  if (b == 0 || (a == INT64_MIN && b == -1)) __builtin_trap();
  return a / b;
}

uint8_t u8_add_sat_u8(uint8_t a, uint8_t b) {
  uint8_t sum = a + b;
  return sum < a ? UINT8_MAX : sum;
}

/* This name states nothing, so verify.toml gives the specification. */
bool array_bytes(uint64_t count, uint64_t size, uint64_t *out) {
  if (size != 0 && count > UINT64_MAX / size) return true;
  *out = count * size;
  return false;
}

/* A known mistake: by the time of the test, the overflow has happened, and it is undefined. */
bool naive_i32_add_i32(int32_t a, int32_t b, int32_t *out) {
  int32_t sum = a + b;
  *out = sum;
  return (b > 0 && sum < a) || (b < 0 && sum > a);
}
