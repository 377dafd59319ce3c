; Checks a product by dividing it again. That misses one case.
define { i64, i1 } @i64_mul_i64(i64 %a, i64 %b) {
  %product = mul i64 %a, %b
  %zero = icmp eq i64 %a, 0
  %divisor = select i1 %zero, i64 1, i64 %a
  %back = sdiv i64 %product, %divisor
  %differs = icmp ne i64 %back, %b
  %overflow = select i1 %zero, i1 false, i1 %differs
  %value = insertvalue { i64, i1 } poison, i64 %product, 0
  %result = insertvalue { i64, i1 } %value, i1 %overflow, 1
  ret { i64, i1 } %result
}
