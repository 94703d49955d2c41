// A mask of -1e9 is far outside FP16, so the subtraction after it stays on the host.
// narrow: yes
// input: 1, 2, 3
// input: 0, 1, 0
// launches: 0
// share: 0
func.func @kernel(%x: tensor<3xf32>, %mask: tensor<3xi1>) -> tensor<3xf32> {
  %never = arith.constant dense<-1.0e9> : tensor<3xf32>
  %scores = arith.addf %x, %x : tensor<3xf32>
  %masked = arith.select %mask, %never, %scores : tensor<3xi1>, tensor<3xf32>
  %shifted = arith.subf %masked, %x : tensor<3xf32>
  %weights = math.exp %shifted : tensor<3xf32>
  %angles = math.atan %weights : tensor<3xf32>
  return %angles : tensor<3xf32>
}
