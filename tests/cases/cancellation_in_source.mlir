// The source rounds x + 4096 to f16, so the result must have the same rounding error.
// input: 0.5, 3
// expect: 0, 4
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf16> {
  %large = arith.constant dense<4096.0> : tensor<2xf16>
  %raised = arith.addf %x, %large : tensor<2xf16>
  %lowered = arith.subf %raised, %large : tensor<2xf16>
  return %lowered : tensor<2xf16>
}
