// launches: 1
func.func @kernel(%x: tensor<2503xf16>, %y: tensor<2503xf16>) -> tensor<f16> {
  %start = arith.constant dense<0.0> : tensor<f16>
  %dot = linalg.dot ins(%x, %y : tensor<2503xf16>, tensor<2503xf16>) outs(%start : tensor<f16>) -> tensor<f16>
  return %dot : tensor<f16>
}
