// Without the factor in its terms, the sum would overflow.
// input: 0.25
// expect: 32768
func.func @kernel(%x: tensor<f16>) -> tensor<f16> {
  %half = arith.constant 0.5 : f16
  %zero = arith.constant dense<0.0> : tensor<f16>
  %empty = tensor.empty() : tensor<262144xf16>
  %all = linalg.broadcast ins(%x : tensor<f16>) outs(%empty : tensor<262144xf16>) dimensions = [0]
  %sum = linalg.reduce ins(%all : tensor<262144xf16>) outs(%zero : tensor<f16>) dimensions = [0]
    (%in: f16, %total: f16) {
      %term = arith.mulf %in, %half : f16
      %next = arith.addf %total, %term : f16
      linalg.yield %next : f16
    }
  return %sum : tensor<f16>
}
