// The zero padding of this sum is multiplied by infinity, which must not make the result NaN.
// input: 1, 2, 3
// input: inf
// expect: inf
// fallback: any
func.func @kernel(%x: tensor<3xf16>, %factor: f16) -> tensor<f16> {
  %start = arith.constant dense<0.0> : tensor<f16>
  %factors = tensor.splat %factor : tensor<3xf16>
  %sum = linalg.dot ins(%x, %factors : tensor<3xf16>, tensor<3xf16>) outs(%start : tensor<f16>) -> tensor<f16>
  return %sum : tensor<f16>
}
