// The source squares in f32, where 300 * 300 does not overflow.
// input: 1, 300
// expect: 0.25, 22496
// share: 0
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf16> {
  %scale = arith.constant dense<0.25> : tensor<2xf32>
  %wide = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %square = arith.mulf %wide, %wide : tensor<2xf32>
  %scaled = arith.mulf %square, %scale : tensor<2xf32>
  %y = arith.truncf %scaled : tensor<2xf32> to tensor<2xf16>
  return %y : tensor<2xf16>
}
