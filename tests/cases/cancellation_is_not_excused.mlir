// The cancellation tolerance of a sum does not apply to the result of a later op.
// input: 1024, 0.25, -1023
// share: 0.5
// invalid:  the error begins at `linalg.reduce` on line 9
func.func @kernel(%x: tensor<3xf16>) -> tensor<32xf16> {
  %start = arith.constant dense<0.0> : tensor<32xf16>
  %empty = tensor.empty() : tensor<32x3xf16>
  %rows = linalg.broadcast ins(%x : tensor<3xf16>) outs(%empty : tensor<32x3xf16>) dimensions = [0]
  %sums = linalg.reduce { arith.addf } ins(%rows : tensor<32x3xf16>) outs(%start : tensor<32xf16>) dimensions = [1]
  %roots = math.sqrt %sums : tensor<32xf16>
  return %roots : tensor<32xf16>
}
