// input: 1, 2
// expect: 1, 2
// expect: 7
// launches: 0
// share: 0
func.func @kernel(%x: tensor<2xf16>) -> (tensor<2xf16>, f16) {
  %seven = arith.constant 7.0 : f16
  return %x, %seven : tensor<2xf16>, f16
}
