// A scalar argument, and a division by a constant that is rewritten as a multiplication.
// input: 3
// input: 1, 2, 3
// input: 8, 16, -4
// expect: 5, 10, 8
// launches: 1
// share: 1
func.func @kernel(%alpha: f16, %x: tensor<3xf16>, %y: tensor<3xf16>) -> tensor<3xf16> {
  %four = arith.constant dense<4.0> : tensor<3xf16>
  %alphas = tensor.splat %alpha : tensor<3xf16>
  %scaled = arith.mulf %alphas, %x : tensor<3xf16>
  %quarter = arith.divf %y, %four : tensor<3xf16>
  %sum = arith.addf %scaled, %quarter : tensor<3xf16>
  return %sum : tensor<3xf16>
}
