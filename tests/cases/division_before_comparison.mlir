// 49 * (1 / 49) is just below 1, so the division is not rewritten. The multiplication still runs on the device.
// input: 7, 6
// expect: 1, 0
// launches: 1
// share: 0.3
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xi1> {
  %divisor = arith.constant dense<49.0> : tensor<2xf16>
  %one = arith.constant dense<1.0> : tensor<2xf16>
  %square = arith.mulf %x, %x : tensor<2xf16>
  %quotient = arith.divf %square, %divisor : tensor<2xf16>
  %reached = arith.cmpf oge, %quotient, %one : tensor<2xf16>
  return %reached : tensor<2xi1>
}
