// input: 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
// input: 100, 200, 300
// expect: 118, 226, 334
func.func @kernel(%x: tensor<2x3x2xf16>, %start: tensor<3xf16>) -> tensor<3xf16> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<2x3x2xf16>) outs(%start : tensor<3xf16>) dimensions = [0, 2]
  return %sum : tensor<3xf16>
}
