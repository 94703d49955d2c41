// Equal terms round the same way in every addition. With 256 terms per accumulator, the error would be 3%.
// channels: 1
// input: 0.06640625
func.func @kernel(%term: f16) -> tensor<f16> {
  %start = arith.constant dense<0.0> : tensor<f16>
  %terms = tensor.splat %term : tensor<32768xf16>
  %sum = linalg.reduce { arith.addf } ins(%terms : tensor<32768xf16>) outs(%start : tensor<f16>) dimensions = [0]
  return %sum : tensor<f16>
}
