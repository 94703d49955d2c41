// The exact sum is 0.25. The result 0 is within the FP16 rounding error of the terms.
// input: 0.25, 1024, -1024
// expect: 0
func.func @kernel(%x: tensor<3xf16>) -> tensor<f16> {
  %start = arith.constant dense<0.0> : tensor<f16>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<3xf16>) outs(%start : tensor<f16>) dimensions = [0]
  return %sum : tensor<f16>
}
