// narrow: yes
func.func @kernel(%a: tensor<77xf32>, %b: tensor<77xf32>) -> tensor<77xf32> {
  %product = arith.mulf %a, %b : tensor<77xf32>
  return %product : tensor<77xf32>
}
