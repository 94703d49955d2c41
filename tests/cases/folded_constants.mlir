// The square root and the division are constant-folded.
// input: 6, 6, 6
// expect: 3, 1.5, 12
// share: 1
func.func @kernel(%x: tensor<3xf16>) -> tensor<3xf16> {
  %variance = arith.constant dense<[4.0, 16.0, 0.25]> : tensor<3xf16>
  %deviation = math.sqrt %variance : tensor<3xf16>
  %y = arith.divf %x, %deviation : tensor<3xf16>
  return %y : tensor<3xf16>
}
