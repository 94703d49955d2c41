// The sum of all elements.
func.func @sum(%x: tensor<?xf16>) -> tensor<f16> {
  %zero = arith.constant dense<0.0> : tensor<f16>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf16>) outs(%zero : tensor<f16>) dimensions = [0]
  return %sum : tensor<f16>
}
