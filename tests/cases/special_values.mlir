// Infinities and NaNs in the inputs propagate, and do not count as overflow.
// input: inf, -inf, NaN, inf, 3
// input: 2, 2, 2, 0, NaN
// expect: inf, -inf, NaN, NaN, NaN
func.func @kernel(%a: tensor<5xf16>, %b: tensor<5xf16>) -> tensor<5xf16> {
  %product = arith.mulf %a, %b : tensor<5xf16>
  return %product : tensor<5xf16>
}
