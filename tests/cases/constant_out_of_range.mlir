// FP16 would flush this factor to zero, so the host applies it.
// host: a constant is outside the range of FP16
// share: 0.5
func.func @kernel(%x: tensor<40xf16>) -> tensor<40xf32> {
  %tiny = arith.constant dense<1.0e-9> : tensor<40xf32>
  %wide = arith.extf %x : tensor<40xf16> to tensor<40xf32>
  %double = arith.addf %wide, %wide : tensor<40xf32>
  %scaled = arith.mulf %double, %tiny : tensor<40xf32>
  return %scaled : tensor<40xf32>
}
