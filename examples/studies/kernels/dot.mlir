// The dot product of two vectors.
func.func @dot(%a: tensor<?xf16>, %b: tensor<?xf16>) -> tensor<f16> {
  %zero = arith.constant dense<0.0> : tensor<f16>
  %dot = linalg.dot ins(%a, %b : tensor<?xf16>, tensor<?xf16>) outs(%zero : tensor<f16>) -> tensor<f16>
  return %dot : tensor<f16>
}
