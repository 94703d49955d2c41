// The transpose is fused into the indexing map of the matmul.
// launches: 1
func.func @kernel(%q: tensor<3x2x41xf16>, %k: tensor<3x19x41xf16>) -> tensor<3x2x19xf16> {
  %blank = tensor.empty() : tensor<3x41x19xf16>
  %start = arith.constant dense<0.0> : tensor<3x2x19xf16>
  %kt = linalg.transpose ins(%k : tensor<3x19x41xf16>) outs(%blank : tensor<3x41x19xf16>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %kt : tensor<3x2x41xf16>, tensor<3x41x19xf16>)
                                outs(%start : tensor<3x2x19xf16>) -> tensor<3x2x19xf16>
  return %scores : tensor<3x2x19xf16>
}
