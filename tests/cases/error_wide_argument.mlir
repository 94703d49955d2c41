// error: 2: argument 0 is f32, but the device computes in f16
func.func @kernel(%a: tensor<4xf32>) -> tensor<4xf32> {
  %doubled = arith.addf %a, %a : tensor<4xf32>
  return %doubled : tensor<4xf32>
}
