// x + 4096 absorbs x in FP16, but not in f32.
// input: 0.5, 0.25
// expect: 0.5, 0.25
// fallback: 9 Precision
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf32> {
  %large = arith.constant dense<4096.0> : tensor<2xf32>
  %wide = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %raised = arith.addf %wide, %large : tensor<2xf32>
  %lowered = arith.subf %raised, %large : tensor<2xf32>
  return %lowered : tensor<2xf32>
}
