// The source's own result type overflows, so infinity is the expected result.
// input: 2, 300
// expect: 4, inf
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf16> {
  %square = arith.mulf %x, %x : tensor<2xf16>
  return %square : tensor<2xf16>
}
