// The device's ReLU clears a NaN whose sign bit is set, and `maximumf` does not.
// input: -NaN, 2
// expect: NaN, 2
// fallback: 7 NonFinite
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf16> {
  %zero = arith.constant dense<0.0> : tensor<2xf16>
  %y = arith.maximumf %x, %zero : tensor<2xf16>
  return %y : tensor<2xf16>
}
