// One FP16 accumulator would stagnate at 2048. Padding elements must not contribute the added 1.
// channels: 1, 64
!t = tensor<30011xf16>
func.func @kernel(%x: !t) -> tensor<f16> {
  %one = arith.constant dense<1.0> : !t
  %start = arith.constant dense<0.0> : tensor<f16>
  %terms = arith.addf %x, %one : !t
  %sum = linalg.reduce { arith.addf } ins(%terms : !t) outs(%start : tensor<f16>) dimensions = [0]
  return %sum : tensor<f16>
}
